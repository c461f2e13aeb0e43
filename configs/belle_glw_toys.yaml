# The fit of belle_glw with a chosen number of pseudo-experiments at every point, for more precise edges.
# Like the default method, this gives the paper's 95.4% edges φ3 = 22.0° and r_B = 0.241, which Wilks' theorem misses.
# With `toy_fits: local`, the common practice, the edges near 5° and 85° match the paper too.
title: '$\phi_3$ from $B^\pm \to D_{CP} K^\pm$, calibrated with toys'
include: [belle_glw.yaml]

remove:
  scans: [delta_B, phi3_r_B, phi3_delta_B]

scans:
  phi3: {over: phi3, points: 91, method: plugin, toys: 10_000, precision: 0.04}
  r_B:  {over: r_B, range: [0, 0.7], points: 36, method: plugin, toys: 10_000, precision: 0.0005}

hypotheses:
  no_interference: {fix: {r_B: 0}, method: plugin, toys: 1_000_000}
  world_average:   {fix: {phi3: 65.9, r_B: 0.0994, delta_B: 127.7}, method: plugin, toys: 100_000}
