# Isospin turns three rates and two CP asymmetries into the size and the phase of the penguin
# amplitude, relative to the tree (Gavrilova, Grossman and Schacht, arXiv:2312.10140).
# The fit is exact, and has two solutions that differ in the sign of δ_t.
title: 'Penguin over tree in $D \to \pi\pi$'
include: [pipi_2023]

scans:
  r_pm:             {over: r_pm, points: 161}
  r_00:             {over: r_00, points: 161}
  # Between 0° and 180° the best fit has no penguin, so the curve of δ+- is flat there.
  delta_pm:         {over: delta_pm, points: 181}
  delta_00:         {over: delta_00, points: 181}
  abs_sin_delta_pm: {over: abs_sin_delta_pm}
  abs_sin_delta_00: {over: abs_sin_delta_00}
  r_t:              {over: r_t, range: [3.2, 3.7]}
  cos_delta_t:      {over: cos_delta_t, range: [-0.04, 0.16]}
  cos_delta_d:      {over: cos_delta_d, range: [-0.72, -0.64]}
  r_pm_delta_pm:    {over: [r_pm, delta_pm], range: [[0, 40], [-180, 0]], points: [81, 91]}

hypotheses:
  # Large and small rescattering. As in the paper, a factor of 1.1 allows for a 10% theory uncertainty.
  r_pm_1:  {fix: {r_pm: 1 * 1.1}}
  r_pm_01: {fix: {r_pm: 0.1 * 1.1}}
  r_00_1:  {fix: {r_00: 1 * 1.1}}
  r_00_01: {fix: {r_00: 0.1 * 1.1}}

  # The paper counts one degree of freedom. But a phase vanishes with the modulus, so toys agree with two.
  # The second test asks for that χ² distribution, and is warned that no toys have checked it.
  no_penguin:       {fix: {r_p: 0}}
  no_penguin_2_dof: {fix: {r_p: 0}, dof: 2}

  large_Nc: {fix: {r_t: 2}}
