title: URetinex-Net
tasks: dark
citation: >-
  Wu et al., "URetinex-Net: Retinex-based Deep Unfolding Network for Low-light Image Enhancement", CVPR
  2022.
licence: MIT by its licence file, but non-commercial by its README.
links:
  - https://github.com/AndersonYong/URetinex-Net
status: Train it here, or score the authors' weights. It brightens by a fixed ratio of 5.
choices: >-
  No training code was released. The recipe has the options saved in the weights; 242,500 iterations is 2,000 epochs
  of LOL-v1. The authors train the three parts in turn; here they train together, with no gradient between them, and
  one decomposition serves dark and bright images. The loss lacks the VGG term, which needs ImageNet weights. Its
  terms for the decomposition and the adjustment have not been checked against the authors' code.
network: derainbench.networks.baselines.uretinex.URetinexNet
recipe: {loss: {own: 1}, iterations: 242500, patch: 48, batch: 4, learning_rate: 2e-4, schedule: steps, augment: flips-and-turns}
tiling: {tile: 1024}
weights: &released [{file: uretinex-net/L_adjust.pth, trained_on: LOL-v1, note: its authors validate on the test images}]
variants:
  truth:
    title: URetinex-Net, ratio from the truth
    status: The authors' LOL script, which takes the ratio from the ground truth. It runs uretinex-net's weights.
    sees_truth: true
    mode_of: uretinex-net
    arguments: {bright_decomposition: true}
    recipe: null
    weights: *released
