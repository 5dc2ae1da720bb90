title: MSBDN
tasks: haze
citation: >-
  Dong et al., "Multi-Scale Boosted Dehazing Network with Dense Feature Fusion", CVPR 2020.
licence: None stated.
links:
  - https://github.com/BookerDeWitt/MSBDN-DFF
  - https://drive.google.com/open?id=1da13IOlJ3FQfH6Duj_u1exmZzgXPaYXe
status: Train it here. The authors' RESIDE weights are not read, and none for Dense-Haze or NH-HAZE were found.
choices: >-
  The recipe is 100 epochs of patches cut in advance, whose number is not in the code. 87,400 iterations is 100 epochs
  of RESIDE's indoor set, with one patch from each image.
network: derainbench.networks.baselines.msbdn.MSBDN
multiple: 16
recipe:
  loss: {mse: 1}
  iterations: 87400
  patch: 256
  batch: 16
  learning_rate: 1e-4
  schedule: steps
  drops: [0.5]
  augment: flips-and-turns
