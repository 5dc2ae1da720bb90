title: KinD++
tasks: dark
citation: >-
  Zhang, Guo, Ma, Liu and Zhang, "Beyond Brightening Low-light Images", IJCV 2021.
licence: None stated.
links:
  - https://github.com/zhangyhuaee/KinD_plus
  - https://drive.google.com/open?id=1RuW6fgkDEQ6v9GMlcWgtWiGglew6jplO
status: Train it here. The authors' TensorFlow weights are not read.
choices: >-
  It follows the defaults of the authors' script for photos, which blends the restored reflectance with the input and
  leaves the adjusted light out. The authors train the three parts in turn, on LOL and further pairs; here they train
  together, with no gradient between them, at KinD's rate. 121,250 iterations is 2,500 epochs of LOL-v1. In training,
  the truth is not stretched.
network: derainbench.networks.baselines.kind.KinDPlusPlus
recipe: {loss: {own: 1}, iterations: 121250, patch: 48, batch: 10, learning_rate: 1e-4, schedule: steps, augment: flips-and-turns}
tiling: {tile: 320, whole_pixels: 300000}  # It keeps a thousand channels at full size.
variants:
  truth:
    title: KinD++, ratio from the truth
    status: The authors' LOL script, which takes the ratio from the ground truth. It runs kind++'s weights.
    sees_truth: true
    mode_of: kind++
    recipe: null
