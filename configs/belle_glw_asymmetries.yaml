# How significant are the two asymmetries of belle_glw? Here each observable is a free parameter.
# The paper asks the same of its event likelihood, and finds 3.5σ, 2.0σ and 2.8σ.
title: 'CP asymmetries in $B^\pm \to D_{CP} K^\pm$ at Belle and Belle II'
include: [belle_glw.yaml]

remove:
  parameters: ['*']
  scans: ['*']
  hypotheses: ['*']

parameters:
  R_plus:  {range: [0, 4], label: 'R_{CP+}'}
  R_minus: {range: [0, 4], label: 'R_{CP-}'}
  A_plus:  {range: [-1, 1], label: 'A_{CP+}'}
  A_minus: {range: [-1, 1], label: 'A_{CP-}'}

quantities:
  A_difference: {formula: A_plus - A_minus, label: 'A_{CP+} - A_{CP-}'}

scans:
  asymmetries: {over: [A_plus, A_minus], range: [[-0.1, 0.35], [-0.4, 0.05]]}

hypotheses:
  equal_asymmetries: {fix: {A_difference: 0}}
  no_A_plus:         {fix: {A_plus: 0}}
  no_A_minus:        {fix: {A_minus: 0}}
