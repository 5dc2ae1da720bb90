title: Fourmer, low light
tasks: dark
citation: >-
  Zhou, Huang, Guo and Li, "Fourmer: An Efficient Global Modeling Paradigm for Image Restoration", ICML
  2023.
licence: None stated.
links:
  - https://github.com/manman1995/Fourmer
status: Train it here, or score the authors' weights. Neither paper compares with it.
choices: >-
  A small U-Net of the blocks that Fourmer repeats for rain. The recipe is the released one, which is for another data
  set and starts from an earlier checkpoint. The loss lacks its VGG term (weight 0.1), which needs ImageNet weights.
compared: false
network: derainbench.networks.baselines.fourmer.LowLightFourmer
recipe:
  loss: {l1: 1, ssim: 0.05}
  iterations: 80000
  patch: 384
  batch: 4
  learning_rate: 8e-4
  betas: [0.9, 0.99]
  schedule: steps
  drops: [0.125, 0.375, 0.625, 0.75]
  drop_factor: 0.5
  augment: flips-and-turns
tiling: {tile: 1280}
weights:
  - {file: fourmer/0_bestavg.pth, trained_on: LOL-v1, note: "by its name, the checkpoint with the best score"}
