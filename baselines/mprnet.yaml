title: MPRNet
citation: >-
  Zamir et al., "Multi-Stage Progressive Image Restoration", CVPR 2021.
licence: Academic Public License (non-commercial, share-alike).
links:
  - https://github.com/swz30/MPRNet
  - https://drive.google.com/file/d/1O3WEJbcat7eTY6doXWeorAbQ1l_WmMnM
  - https://drive.google.com/drive/folders/1IpF_jCGBhqsXN4f1vBNQ6DGpr7Pk6LdO
status: >-
  With its optional package, train it here or score the authors' weights. Their result images need none.
choices: >-
  The recipe is stated in epochs; 214,250 iterations is 250 epochs of Rain13K. The authors validate on the
  Rain100L test set; here validation scenes come from the training set.
network: derainbench.networks.baselines.licensed.MPRNet
needs: {spandrel_extra_arches: pip install --no-deps spandrel spandrel_extra_arches einops}
multiple: 8
arguments: {n_feat: 40, scale_unetfeats: 20, scale_orsnetfeats: 16}
recipe:
  loss: {charbonnier: 1, edge: 0.05}
  iterations: 214250
  patch: 256
  batch: 16
  micro_batches: 4
  learning_rate: 2e-4
  final_learning_rate: 1e-6
  warm_up: 0.012  # three epochs
  augment: flips-and-turns
tiling: {tile: 512, whole_pixels: 1100000}
weights: [{file: mprnet/model_deraining.pth, trained_on: Rain13K}]
