title: BRN
citation: >-
  Ren, Shang, Zhu, Hu, Meng and Zuo, "Single Image Deraining Using Bilateral Recurrent Network", IEEE TIP 2020.
licence: None stated.
links:
  - https://github.com/csdwren/RecDerain
status: Train it here, or score the authors' weights. Neither paper compares with it.
choices: >-
  The recipe is 100 epochs over a grid of patches. Here patches are random, for 100,000 iterations. They are
  mirrored, which the released code does for RainTrainL. Results are rounded to 8 bits; the authors truncate.
  Two residual blocks are stored but never run, as in the released files.
compared: false
network: derainbench.networks.baselines.brn.BRN
recipe:
  loss: {ssim: 1}
  iterations: 100000
  patch: 100
  batch: 12
  learning_rate: 1e-3
  schedule: steps
  drops: [0.3, 0.5, 0.8]
  drop_factor: 0.2
  augment: mirror
tiling: {tile: 768, margin: 176, exact: true}
weights:
  - {file: brn/Rain100L/net_latest.pth, trained_on: RainTrainL, tests: rain100l}
  - {file: brn/Rain100H/net_latest.pth, trained_on: "RainTrainH (1,254 pairs)", tests: rain100h}
  - file: brn/Rain1400/net_latest.pth
    trained_on: Rain12600
    tests: test2800
    note: "LEAKY: half of Test2800 lies inside its training set"
  - file: brn/Rain1400/net_latest.pth
    trained_on: Rain12600
    tests: test100
    note: "LEAKY: its training set shows scenes of Test100"
  - {file: brn/Rain1400/net_latest.pth, trained_on: Rain12600}
