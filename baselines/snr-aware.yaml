title: SNR-Aware
tasks: dark
citation: >-
  Xu, Wang, Fu and Jia, "SNR-Aware Low-light Image Enhancement", CVPR 2022.
licence: None stated.
links:
  - https://github.com/dvlab-research/SNR-Aware-Low-Light-Enhance
  - https://drive.google.com/file/d/1g3NKmhz7WFLCm3t9qitqJqb_J7V4nzdb
status: Train it here. The authors' weights for LOL-v1 and LOL-v2-syn are not read.
choices: >-
  The loss is Charbonnier alone, as released. Images are padded by reflection; the authors' LOL test resizes them to
  400 x 608 and back.
network: derainbench.networks.baselines.snr_aware.SNRAware
multiple: 16
recipe:
  loss: {charbonnier: 1}
  iterations: 600000
  patch: 128
  batch: 32
  learning_rate: 4e-4
  betas: [0.9, 0.99]
  schedule: steps
  drops: [0.083333, 0.166667, 0.333333, 0.5]  # at 50,000, 100,000, 200,000 and 300,000 iterations
  drop_factor: 0.5
  augment: flips-and-turns
