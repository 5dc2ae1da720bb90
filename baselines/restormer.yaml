title: Restormer
citation: >-
  Zamir et al., "Restormer: Efficient Transformer for High-Resolution Image Restoration", CVPR 2022.
licence: Academic Public License (non-commercial, share-alike).
links:
  - https://github.com/swz30/Restormer
  - https://drive.google.com/drive/folders/1ZEDDEVW0UgkpWi-N4Lj_JUoVChGXCu_u
  - https://drive.google.com/drive/folders/1HcLc6v03q_sP_lRPcl7_NJmlB9f48TWU
status: >-
  With its optional package, train it here or score the authors' weights. Their result images need none.
choices: >-
  The batch sizes are the totals over the authors' eight GPUs. The rate follows one cosine; the authors hold
  it for the first stage.
network: derainbench.networks.baselines.licensed.Restormer
needs: {spandrel_extra_arches: pip install --no-deps spandrel spandrel_extra_arches einops}
multiple: 8
recipe:
  loss: {l1: 1}
  iterations: [92000, 64000, 48000, 36000, 36000, 24000]
  patch: [128, 160, 192, 256, 320, 384]
  batch: [64, 40, 32, 16, 8, 8]
  micro_batches: 8  # each is what one of the authors' GPUs held
  optimiser: adamw
  weight_decay: 1e-4
  learning_rate: 3e-4
  final_learning_rate: 1e-6
  clip_norm: 0.01
  augment: flips-and-turns
tiling: {tile: 384, whole_pixels: 1100000}
weights: [{file: restormer/deraining.pth, trained_on: Rain13K}]
