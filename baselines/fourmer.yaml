title: Fourmer
citation: >-
  Zhou, Huang, Guo and Li, "Fourmer: An Efficient Global Modeling Paradigm for Image Restoration", ICML
  2023.
licence: None stated.
links:
  - https://github.com/manman1995/Fourmer
status: Train it here. No deraining weights or images were found; fourmer-low-light has the authors' LOL weights.
choices: >-
  The released model, with 1,337,123 parameters. Its Fourier loss is switched off in the released code, and so it
  is here.
network: derainbench.networks.baselines.fourmer.Fourmer
recipe:
  loss: {l1: 0.5}
  iterations: 400000
  patch: 128
  batch: 12
  learning_rate: 1e-3
  betas: [0.9, 0.99]
  final_learning_rate: 1e-7
  augment: flips-and-turns
