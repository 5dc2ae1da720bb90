title: the model for photos
extends: gsderainnet
compared: false
status: The default of `restore`. It is no row of either paper.
choices: >-
  GSDerainNet's network, trained on the mix that scripts/everyday_mix.py made at commit ff9d9f3:
  Rain800's own pairs, its clean images under this project's synthetic rain, and images with no rain.
recipe:
  loss: {mse: 0, charbonnier: 1}
  iterations: 6000
  batch: 12
  optimiser: adam
  learning_rate: 4e-3
  schedule: cosine
  warm_up: 0.03
  augment: mirror
