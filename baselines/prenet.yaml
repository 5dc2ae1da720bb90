title: PReNet
citation: >-
  Ren, Zuo, Hu, Zhu and Meng, "Progressive Image Deraining Networks: A Better and Simpler Baseline", CVPR
  2019.
licence: None stated.
links:
  - https://github.com/csdwren/PReNet
  - https://pan.baidu.com/s/1Oym9G-8Bq-0FU2BfbARf8g
status: Train it here, or score the authors' weights.
choices: >-
  The recipe is 100 epochs over a grid of patches. Here patches are random, for 100,000 iterations. They are
  mirrored, which the released code does for RainTrainL. Results are rounded to 8 bits; the authors truncate,
  which costs 0.17 dB on Rain100L.
network: derainbench.networks.baselines.prenet.PReNet
recipe:
  loss: {ssim: 1}
  iterations: 100000
  patch: 100
  batch: 18
  learning_rate: 1e-3
  schedule: steps
  drops: [0.3, 0.5, 0.8]
  drop_factor: 0.2
  augment: mirror
tiling: {tile: 768, margin: 78, exact: true}
weights:
  - {file: prenet/Rain100L/net_latest.pth, trained_on: RainTrainL, tests: rain100l}
  - {file: prenet/Rain100H/net_latest.pth, trained_on: "RainTrainH (1,254 pairs)", tests: rain100h}
  - file: prenet/Rain1400/net_latest.pth
    trained_on: Rain12600
    tests: test2800
    note: "LEAKY: half of Test2800 lies inside its training set"
  - file: prenet/Rain1400/net_latest.pth
    trained_on: Rain12600
    tests: test100
    note: "LEAKY: its training set shows scenes of Test100"
  - {file: prenet/Rain1400/net_latest.pth, trained_on: Rain12600}
