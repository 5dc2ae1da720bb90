title: UMRL
citation: >-
  Yasarla and Patel, "Uncertainty Guided Multi-Scale Residual Learning-Using a Cycle Spinning CNN for Single
  Image De-Raining", CVPR 2019.
licence: MIT
links:
  - https://github.com/rajeevyasarla/UMRL--using-Cycle-Spinning
status: Score the authors' weights.
choices: >-
  Batch norm uses each image's own statistics, as in the authors' test. Images are padded by reflection, not
  resized to 512; there is no cycle spinning and no stretching of the output.
network: derainbench.networks.baselines.umrl.UMRL
weights:
  - file: umrl/Net_JORDER.pth
    trained_on: JORDER's data
    tests: [rain100l, rain100h]
    note: &unpublished no score was published for this file
  - file: umrl/Net_Rain800.pth
    trained_on: Rain800
    tests: test100
    note: "no score was published for this file; LEAKY: its training set shows one scene of Test100"
  # For Test1200, and for any other set, as in the authors' example.
  - {file: umrl/Net_DIDMDN.pth, trained_on: DID-MDN, note: *unpublished}
