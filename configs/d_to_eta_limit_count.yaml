# The limit of d_to_eta_limit from a Poisson count. BESIII does not publish its likelihood:
# the count and the background are a stand-in, chosen to match its yield of 7.3 ± 3.2.
title: 'Limit on $D^0 \to K_S K_S \eta$ from a count'
include: [double_tag, d_to_eta_limit.yaml]

constants:
  tags: 2327839
  background: 2.7

parameters:
  efficiency: {range: [0, 0.1], label: '\epsilon'}

measurements:
  besiii_KSKS_eta:
    source: A stand-in for the likelihood of arXiv:2004.13910
    label: Count
    values:
      events:
        formula: double_tag_yield(B_KSKS_eta, tags, efficiency) + background
        count: 10
  besiii_efficiency:
    source: BESIII, arXiv:2004.13910, with the mode's whole systematic error
    label: Efficiency
    values:
      efficiency: 0.0236 ± 13.3% rel
