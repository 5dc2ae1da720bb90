title: DualCNN
citation: >-
  Pan et al., "Learning Dual Convolutional Neural Networks for Low-Level Vision", CVPR 2018.
licence: None stated.
links:
  - https://github.com/jspan/dualcnn
status: Train it here. No deraining code or weights were released.
choices: >-
  This is the released one-channel super-resolution network, applied to luma as its authors apply it; chroma
  passes through. The size of their deraining network is unconfirmed. Chosen here are the weight of 0.01 on
  the structure and detail terms, a Gaussian of sigma 1 for the true detail, a start near the identity, one
  learning rate, and 210,000 iterations as for GSDerainNet.
network: derainbench.networks.baselines.dualcnn.DualCNN
recipe: {loss: {own: 1}, iterations: 210000, patch: 41, batch: 64, learning_rate: 1e-4, schedule: steps}
tiling: {tile: 512, margin: 20, exact: true}
