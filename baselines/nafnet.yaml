title: NAFNet
citation: >-
  Chen, Chu, Zhang and Sun, "Simple Baselines for Image Restoration", ECCV 2022.
licence: MIT
links:
  - https://github.com/megvii-research/NAFNet
status: With its optional package, train it here. No deraining configuration or weights were released.
choices: >-
  The network and the recipe are the authors' for deblurring, at width 32. The batch size is the total over their
  eight GPUs. At test time its channel attention averages over the whole image; the authors use a window.
network: derainbench.networks.baselines.nafnet.NAFNet
needs: {spandrel: pip install --no-deps spandrel einops}
arguments: {width: 32, enc_blk_nums: [1, 1, 1, 28], middle_blk_num: 1, dec_blk_nums: [1, 1, 1, 1]}
recipe:
  loss: {psnr: 1}
  iterations: 200000
  patch: 256
  batch: 32
  micro_batches: 8  # each is what one of the authors' GPUs held
  optimiser: adamw
  learning_rate: 1e-3
  betas: [0.9, 0.9]
  final_learning_rate: 1e-7
  clip_norm: 0.01
  augment: flips-and-turns
