# %% [markdown]
# # flavfit from Python
#
# Run this file as a script, or open it as a notebook: each `# %%` starts a cell.
# It needs the extras `plot` and `dask`, and writes beneath `tutorial/`.

# %%
import matplotlib.pyplot as plt
import numpy as np
from dask.distributed import Client

import flavfit

# %% [markdown]
# ## Fit
#
# `belle_glw` is a shipped config: four measurements of B → DK that constrain the angle φ3.
# A path to your own file works the same way. In a notebook, a result shows its tables and figures.

# %%
glw = flavfit.load("belle_glw")
result = glw.fit()
for solution in result.fit.solutions:
    print(f"χ² = {solution.chi2:.3f} at φ3 = {solution.values['phi3']:.1f}°")

# %% [markdown]
# ## Scan
#
# The keys of a config's scan are keyword arguments here. The arrays of a result are numpy's.

# %%
calibrated = glw.scan("phi3", range=(0, 90), points=181)
scan = calibrated.scans["phi3"]
print("The largest Δχ² lies at", scan.axes[0][np.argmax(scan.delta_chi2)])
for piece in scan.intervals[0].ranges:
    print(f"68.3% CL: [{piece.low:.1f}°, {piece.high:.1f}°]")

# %% [markdown]
# ## Toys
#
# Wilks' theorem is only approximate here, so toys have given those intervals. You can also ask for
# either method. Draw both, and a plane, on axes of your own.

# %%
wilks = glw.scan("phi3", range=(0, 90), points=181, method="wilks")
toys = glw.scan("phi3", range=(0, 90), points=46, method="plugin", toys=2000)
plane = glw.scan("phi3", "r_B", range=[(0, 90), (0, 0.7)], points=41)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
wilks.plot(ax=left, label="Wilks")
toys.plot(ax=left, label="toys")
left.legend()
plane.plot(ax=right)

# %% [markdown]
# ## Save
#
# These are the files that the command line writes, so `flavfit plot` can read them too.

# %%
paths = toys.save("tutorial", formats="pdf")
figure.savefig("tutorial/phi3.png")
print(flavfit.load_result(paths[0]))

# %% [markdown]
# ## Your own model
#
# A dict has the keys of a config file. Here two rates give an asymmetry.

# %%
rates = flavfit.load(
    {
        "parameters": {
            "plus": {"range": [0, np.inf], "start": 1},
            "minus": {"range": [0, np.inf], "start": 1},
        },
        "quantities": {"A": "(plus - minus) / (plus + minus)"},
        "measurements": {"rates": {"values": {"plus": "1.25 ± 0.08", "minus": "0.95 ± 0.06"}}},
    }
)
print(rates.predict("A"))
symmetric = rates.test("symmetric", fix={"A": 0}).hypotheses["symmetric"]
print(f"A = 0 is excluded at {symmetric.sigma:.1f}σ")

# %% [markdown]
# ## χ² as a function
#
# For a sampler or a minimiser of your own, χ² and its gradient take arrays of points.

# %%
print(list(glw.parameters))
chi2 = glw.chi2({"phi3": np.linspace(0, 90, 7), "delta_B": 90, "r_B": 0.4})
print(chi2, glw.gradient([12, 90, 0.4]))

# %% [markdown]
# ## On a cluster
#
# Give a Dask client, and its workers run the toys. This one has two workers within this process; a client
# of a batch system takes its place with no other change. The numbers are those of the run above.

# %%
local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
with Client(n_workers=2, threads_per_worker=1, **local) as client:
    spread = glw.scan("phi3", range=(0, 90), points=46, method="plugin", toys=2000, client=client)
assert spread.to_json() == toys.to_json()
