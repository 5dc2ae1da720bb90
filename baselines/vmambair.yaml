title: VmambaIR
citation: >-
  Shi et al., "VmambaIR: Visual State Space Model for Image Restoration", 2024.
licence: None at the top of the repository; Academic Public License for its deraining code.
links:
  - https://github.com/AlphacatPlus/VmambaIR
  - https://drive.google.com/drive/folders/10Pogbp2hkCadGPcuCrlxaZXHt68JAQ3d
status: Train it here. The authors' weights are not read, and whether they include deraining is unconfirmed.
choices: >-
  The authors' training and test scripts name different configurations; this is the training script's. The batch
  sizes are the totals over their eight GPUs. The rate follows one cosine. The authors hold it for 144,000
  iterations, and stop 36,000 before their cosine ends.
network: derainbench.networks.baselines.vmambair.VmambaIR
recipe:
  loss: {l1: 1}
  iterations: [92000, 64000, 64000, 64000, 64000, 48000]
  patch: [128, 160, 192, 256, 320, 384]
  batch: [64, 40, 24, 16, 8, 8]
  micro_batches: 8  # each is what one of the authors' GPUs held
  optimiser: adamw
  weight_decay: 1e-4
  learning_rate: 3e-4
  final_learning_rate: 1e-6
  clip_norm: 0.01
  augment: flips-and-turns
tiling: {tile: 384, whole_pixels: 1100000}
