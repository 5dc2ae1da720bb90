title: MSPFN
citation: >-
  Jiang et al., "Multi-Scale Progressive Fusion Network for Single Image Deraining", CVPR 2020.
licence: None stated.
links:
  - https://github.com/kuijiang94/MSPFN
  - https://drive.google.com/file/d/1nrjZtNs6AJYvfHi9TeCVTs50E57Fxgsc
status: >-
  Train it here. The authors' TensorFlow 1 weights, which they put 0.1 to 0.2 dB off their paper, are not read. Only
  the size of this network has been checked against theirs.
choices: >-
  The network is that of the released weights (15,823,424 parameters); blocks [1, 3, 3] gives that of the training
  script (20,995,776). Neither has the printed 13.22M. The script never stops, so 200,000 iterations is a choice. Its
  rate falls smoothly, by a fifth every 20,000 iterations; here it falls in steps. Initial values are PyTorch's.
network: derainbench.networks.baselines.mspfn.MSPFN
multiple: 8
recipe:
  loss: {charbonnier: 1, laplacian: 0.05}
  iterations: 200000
  patch: 96
  batch: 12
  learning_rate: 5e-4
  schedule: steps
  drops: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  drop_factor: 0.8
  augment: flips-and-turns
tiling: {tile: 256, whole_pixels: 400000}
