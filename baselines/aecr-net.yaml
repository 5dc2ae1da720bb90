title: AECR-Net
tasks: haze
citation: >-
  Wu et al., "Contrastive Learning for Compact Single Image Dehazing", CVPR 2021.
licence: None stated.
links:
  - https://github.com/GlassyWu/AECR-Net
  - https://pan.baidu.com/s/13crsXwwhkI5A3MlHtPihuA
status: Train it here. The authors' weights are not read.
choices: >-
  The loss lacks the paper's contrastive term, which needs ImageNet weights and is off by default in the authors'
  code. The recipe is stated in epochs; 87,400 iterations is 100 epochs of RESIDE's indoor set. The last weights are
  kept; the authors keep those with the best test score. The deformable layer is the usual DCNv2, and was not compared
  with the authors' compiled one.
network: derainbench.networks.baselines.aecr_net.AECRNet
multiple: 4
recipe:
  loss: {l1: 1}
  iterations: 87400
  patch: 240
  batch: 16
  learning_rate: 1e-4
  augment: flips-and-turns
