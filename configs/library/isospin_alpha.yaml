title: 'The isospin triangles of $B \to \pi\pi$ and $\rho\rho$'

# After Gronau and London, and arXiv:1705.02981. The formulas are the standard ones, from memory; a closed form and two
# published results check them. Electroweak penguins and isospin breaking are neglected.
# Trees and a penguin would run to infinity as α → 0. This form stays regular, and so lets α = 0 look allowed.
constants:
  alpha_lifetime_ratio: 1.0832  # τ(B+)/τ(B0), PDG 2026

parameters:
  alpha: {range: [0, 180], unit: deg, periodic: true, label: '\alpha'}

# Each system is a vector of amplitudes: those of B to +0 and +−, then those of the anti-B.
functions:
  alpha_neutral(h, cp): h[2*cp] - h[2*cp + 1] / sqrt(2)
  alpha_B(A, Abar): 1e-6 * (abs2(A) + abs2(Abar)) / 2
  alpha_C(A, Abar): (abs2(A) - abs2(Abar)) / (abs2(A) + abs2(Abar))
  alpha_S(A, Abar): 2 * im(Abar * conj(A)) / (abs2(A) + abs2(Abar))

  alpha_B_p0(h): alpha_B(h[0], h[2]) * alpha_lifetime_ratio
  alpha_B_pm(h): alpha_B(h[1], h[3])
  alpha_C_pm(h): alpha_C(h[1], h[3])
  alpha_S_pm(h): alpha_S(h[1], h[3])
  alpha_B_00(h): alpha_B(alpha_neutral(h, 0), alpha_neutral(h, 1))
  alpha_C_00(h): alpha_C(alpha_neutral(h, 0), alpha_neutral(h, 1))
  alpha_S_00(h): alpha_S(alpha_neutral(h, 0), alpha_neutral(h, 1))
