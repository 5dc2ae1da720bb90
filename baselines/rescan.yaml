title: RESCAN
citation: >-
  Li, Wu, Lin, Liu and Zha, "Recurrent Squeeze-and-Excitation Context Aggregation Net for Single Image
  Deraining", ECCV 2018.
licence: MIT
links:
  - https://github.com/XiaLiPKU/RESCAN
status: Train it here. No weights were released.
choices: >-
  The released default, with GRU units. Its gates start open and its first filters as edge filters, since from
  PyTorch's initial values a short run learns only a constant.
network: derainbench.networks.baselines.rescan.RESCAN
recipe: {loss: {mse: 1}, iterations: 20000, patch: 64, batch: 64, learning_rate: 5e-3, schedule: steps, drops: [0.75, 0.875]}
