title: FreqMamba, as released
tasks: [rain, dark, haze]
citation: >-
  Zhen Zou, Hu Yu, Jie Huang and Feng Zhao, "FreqMamba: Viewing Mamba from a Frequency Perspective for
  Image Deraining", ACM Multimedia 2024. This is the network in their repository, at commit a719781.
links: [https://github.com/aSleepyTree/FreqMamba]
status: Train it here. No weights were released.
choices: >-
  The recipe is the released one for Rain100L, also for low light and haze, with two exceptions. There is no mixup,
  which the authors apply to half of the batches. The rate follows one cosine; the authors hold it for 23,000
  iterations. The released band scan needs a width that its square windows divide; here the last windows may be
  narrower. Images are padded by reflection to a multiple of 32.
network: derainbench.networks.freqmamba_released.ReleasedFreqMamba
recipe:
  loss: {l1: 1, amplitude: 0.05, phase: 0.05}
  iterations: [25000, 15000, 20000, 15000]
  patch: [160, 256, 320, 384]
  batch: [8, 4, 2, 1]
  optimiser: adamw
  weight_decay: 1e-4
  learning_rate: 3e-4
  final_learning_rate: 1e-6
  clip_norm: 0.01
  augment: flips-and-turns
tiling: {tile: 384, margin: 48}
