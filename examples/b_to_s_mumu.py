"""C9 and C10 from LHCb's B → K*μμ and Bs → μμ, with the predictions and the measurements of flavio.

It needs `pip install flavio 'particle<0.26'`. It writes b_to_s_theory.yaml and b_to_s_mumu.yaml, which
then run with flavfit alone. With --check, it also profiles through flavio itself, to compare the intervals.
"""

import json
import sys
from pathlib import Path
from typing import Any

import flavio
import numpy as np
from scipy import linalg, optimize
from wilson import Wilson

import flavfit

MEASUREMENTS = [f"LHCb B->K*mumu 2020 S {q2}" for q2 in ("1.1-2.5", "2.5-4", "4-6", "15-19")]
MEASUREMENTS.append("ATLAS CMS LHCb combination Bs->mumu 2020 Gaussian")

# flavio's observables under names that a formula can use, and each measurement's values and covariance.
observables: dict[str, Any] = {}
measurements: dict[str, Any] = {}
for number, title in enumerate(MEASUREMENTS):
    ((density, own),) = flavio.Measurement[title]._constraints
    names = [
        "".join(filter(str.isalnum, (key if isinstance(key, str) else key[0]))) + f"_{number}" for key in own
    ]
    observables |= zip(names, own, strict=True)
    values = dict(zip(names, map(float, density.central_value), strict=True))
    measurements[title] = {
        "source": "flavio",
        "values": values,
        "covariance": np.asarray(density.covariance).tolist(),
    }


def predictions(C9: float, C10: float) -> dict[str, float]:
    """For these contributions of new physics."""
    wilson = Wilson({"C9_bsmumu": C9, "C10_bsmumu": C10}, 4.8, "WET", "flavio")
    keys = {name: (key,) if isinstance(key, str) else key for name, key in observables.items()}
    return {name: flavio.np_prediction(key[0], wilson, *key[1:]) for name, key in keys.items()}


# Form factors correlate the theory errors of all bins. A hundred draws estimate that in the Standard Model.
np.random.seed(1)
theory = flavio.sm_covariance(list(observables.values()), N=100)
measured = linalg.block_diag(*(own["covariance"] for own in measurements.values()))
tolerance = dict(zip(observables, 0.01 * np.sqrt(np.diag(measured)), strict=True))
model = flavfit.surrogate(predictions, {"C9": (-3, 1.5), "C10": (-1.5, 2)}, tolerance=tolerance)
model.save("b_to_s_theory.yaml", covariance=theory)

config = {"include": ["b_to_s_theory.yaml"], "measurements": measurements}
Path("b_to_s_mumu.yaml").write_text(json.dumps(config, indent=1))
result = flavfit.load("b_to_s_mumu.yaml").predict("C9", "C10")
print(result)

if "--check" in sys.argv:
    data = np.array([value for own in measurements.values() for value in own["values"].values()])
    factor = linalg.cholesky(measured + theory, lower=True)

    def residuals(point: Any) -> Any:
        return linalg.solve_triangular(factor, list(predictions(*point).values()) - data, lower=True)

    best = optimize.least_squares(residuals, [-1, 0], diff_step=1e-4)

    def excess(value: float, k: int) -> float:
        fit = optimize.least_squares(
            lambda other: residuals(np.insert(other, k, value)), best.x[1 - k], xtol=1e-4
        )
        return float(2 * (fit.cost - best.cost) - 1)

    for k, name in enumerate(["C9", "C10"]):
        (ours,) = result.predictions[name].intervals[0].ranges
        direct = [
            optimize.brentq(excess, best.x[k], best.x[k] + side, (k,), xtol=1e-4) for side in (-0.6, 0.6)
        ]
        print(f"{name}: [{ours.low:.4f}, {ours.high:.4f}]; through flavio [{direct[0]:.4f}, {direct[1]:.4f}]")
