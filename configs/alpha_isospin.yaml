# Published averages also hold B → ρπ, so this α cannot replace ckm_alpha; nor can it join it, since their data overlap.
# The ρρ triangles are nearly flat, which makes Wilks' theorem doubtful; `--method plugin` calibrates a scan.
title: '$\alpha$ from $B \to \pi\pi$ and $\rho\rho$, by isospin'
include: [b_to_pipi_2026, b_to_rhorho_2026]

scans:
  pipi:   {over: alpha, points: 181, only: [b_to_pipi], label: '\pi\pi'}
  rhorho: {over: alpha, points: 181, only: [b_to_rhorho], label: '\rho\rho'}
  alpha:  {over: alpha, points: 181, label: Both}

figures:
  isospin: {scans: [pipi, rhorho, alpha]}
