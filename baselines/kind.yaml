title: KinD
tasks: dark
citation: >-
  Zhang, Zhang and Guo, "Kindling the Darkness: A Practical Low-light Image Enhancer", ACM Multimedia 2019.
licence: None stated.
links:
  - https://github.com/zhangyhuaee/KinD
  - https://drive.google.com/open?id=1-ljWntl7FExf6BSQtl5Mz3rMGWgnXDz4
status: Train it here. The authors' TensorFlow weights are not read. It brightens by a fixed ratio of 5.
choices: >-
  It follows the authors' script for photos, which blends the result with the input. The authors train the three
  parts in turn, on LOL and further pairs; here they train together, with no gradient between them, by the
  restoration's recipe. 121,250 iterations is 1,000 epochs of LOL-v1. In training, the truth is not stretched.
network: derainbench.networks.baselines.kind.KinD
recipe: {loss: {own: 1}, iterations: 121250, patch: 384, batch: 4, learning_rate: 1e-4, schedule: steps, augment: flips-and-turns}
variants:
  truth:
    title: KinD, ratio from the truth
    status: The authors' LOL script, which takes the ratio from the ground truth. It runs kind's weights.
    sees_truth: true
    mode_of: kind
    recipe: null
