title: IR-SDE
citation: >-
  Luo, Gustafsson, Zhao, Sjölund and Schön, "Image Restoration with Mean-Reverting Stochastic Differential
  Equations", ICML 2023.
licence: MIT
links:
  - https://github.com/Algolzw/image-restoration-sde
  - https://drive.google.com/drive/folders/14SvJXvp0HPKFHpGaaHy7h2I2fkRnIXAG
status: >-
  Train it here, or score the authors' result images. Their weights are not read. Their script crops a 4-pixel
  border before scoring, and this harness does not.
choices: >-
  The sampler is the paper's, of 100 steps; the authors' repository has since added another. Its noise is seeded, so
  scores repeat, but a GPU draws other noise than a CPU. The cost is that of all 100 steps.
network: derainbench.networks.baselines.ir_sde.IRSDE
recipe:
  loss: {own: 1}
  iterations: 700000
  patch: 128
  batch: 4
  learning_rate: 1e-4
  betas: [0.9, 0.99]
  schedule: steps
  drops: [0.285714, 0.571429, 0.857143]  # every 200,000 iterations
  drop_factor: 0.5
  augment: flips-and-turns
tiling: {tile: 384, whole_pixels: 1100000}
