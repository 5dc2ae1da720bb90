# docs/own-tables.md describes the keys. Labels are those of published.csv.
title: GSDerainNet
method: gsderainnet
headline: {table: 2, dataset: Rain1400}  # the test half of the set that it trains on
audited: true
published: published.csv
flat_pass_band:
  text: the GS filter has a flat pass band
  ripple: 0.05  # what the paper's section 3.1 allows
  sigma: 10
  s: [8, 16, 32, 64]  # the paper never states s

tables:
  1: &synthetic
    title: SSIM on synthetic rain
    protocol: rgb
    metrics: ssim
    open: true
    rows_across: true
    datasets:
      Forest: {test: forest, train: rain12600, released: false}
      Car: {test: car, train: rain12600, released: false}
      House: {test: house, train: rain12600, released: false}
      Cat: {test: cat, train: rain12600, released: false}
      Rain1200: {test: test1200, train: rain12600}
      Rain1400: {test: rain1400, train: rain12600}
      Rain2800: {test: test2800, train: rain12600}
    rows: &methods
      input: input
      DerainNet: derainnet
      DDN: ddn
      DualCNN: dualcnn
      Gaussian filter: gsderainnet-gaussian
      bilateral filter: gsderainnet-bilateral
      no filter: gsderainnet-no-filter
      GSDerainNet: gsderainnet
    lead: {row: GSDerainNet, metrics: ssim}
    footnotes:
      - &ddn {rows: [DDN], text: "DDN is the same network and recipe as GSDerainNet, with the guided filter."}
      - rows: [DualCNN]
        text: Its published scores are below the rainy input's on every row, which suggests a failed retraining.
      - datasets: [Rain2800]
        text: >-
          By the account of MSPFN's author, half of this set lies inside the training set Rain12600. Training here
          leaves shared scenes out, unless a cell says otherwise.
      - &inferred {text: "The paper does not name its protocol: RGB is inferred, and its SSIM variant is unknown."}
      - &retrained {text: The paper says that it retrained its baselines on its own training set.}

  2:
    <<: *synthetic
    title: PSNR on synthetic rain
    metrics: psnr
    lead: {row: GSDerainNet, metrics: psnr}

  3:
    title: BIQI on real rain
    kind: photos
    protocol: no-reference
    metrics: biqi
    open: true
    rows_across: true
    datasets:
      Leaves: {test: leaves, train: rain12600, released: false}
      Passerby: {test: passerby, train: rain12600, released: false}
      Bridge: {test: bridge, train: rain12600, released: false}
      Bike: {test: bike, train: rain12600, released: false}
      Practical15: {test: practical15, train: rain12600}
      Real-world 120: &web_photos {test: real-world-120, train: rain12600, released: false}
    rows: *methods
    lead: {row: GSDerainNet, metrics: biqi}
    footnotes: [*ddn, *retrained]

  4:
    title: patch size
    protocol: rgb
    metrics: [ssim, psnr]
    rows_across: true
    datasets: {Test100: {test: test100, train: rain12600}}
    rows: {patch 32: gsderainnet-patch-32, patch 64: gsderainnet, patch 128: gsderainnet-patch-128}
    lead: {row: patch 64, metrics: [ssim, psnr]}
    footnotes: [*inferred]

  5:
    title: run time of the filters
    kind: filter-time
    protocol: time
    metrics: seconds
    decimals: {seconds: 4}
    rows_across: true
    datasets: {Real-world 120: *web_photos}
    rows: {Gaussian filter: gaussian, guided filter: guided, bilateral filter: bilateral, GS filter: gs}
    lead: {row: GS filter, metrics: seconds, text: "the {winner} is faster than the {rival}"}
    footnotes:
      - text: >-
          Measured: the filter alone, per image, each in its fastest implementation here. The paper's text suggests
          that its times include the network, on other hardware. So these times cannot confirm or refute its own.

  sigma_sweep:
    title: sweep of sigma, on validation scenes
    kind: validation
    protocol: rgb
    metrics: [psnr, ssim]
    datasets: &validation {Rain12600 validation: {test: rain12600, train: rain12600}}
    rows:
      sigma 10: gsderainnet
      sigma 20: gsderainnet-sigma-20
      sigma 30: gsderainnet-sigma-30
      sigma 60: gsderainnet-sigma-60
    lead: {row: sigma 10, rivals: [sigma 20, sigma 30, sigma 60], metrics: psnr}
    footnotes:
      - text: The paper chooses sigma 10 by eye, and prints no scores for it.

  s_sweep:
    title: sweep of s, on validation scenes
    kind: validation
    protocol: rgb
    metrics: [psnr, ssim]
    datasets: *validation
    rows: {s 8: gsderainnet-s-8, s 16: gsderainnet-s-16, s 32: gsderainnet, s 64: gsderainnet-s-64}
    footnotes:
      - text: The paper never states s. Every other table uses 32.

figures:
  1:
    caption: One network behind each of four filters.
    draw: zoomed
    table: 2
    rivals: [ddn, gsderainnet-gaussian, gsderainnet-bilateral]
    methods: [gsderainnet]
    sample: 0
  2:
    caption: The 1-D GS filter's frequency response, from its taps and from equation 2.
    draw: response_1d
  3:
    caption: The 2-D GS filter's frequency response along one axis, divided by its gain at zero.
    draw: response_2d
  5: &decomposition
    caption: The GS filter's low-frequency layers of a clean and a rainy image, and their difference.
    draw: base_layers
    table: 2
  6:
    <<: *decomposition
    caption: Images, their detail layers, and the histograms of each.
    draw: histograms
  7:
    <<: *decomposition
    caption: Base and detail layers at one cut-off and four values of sigma.
    draw: sigma_layers
  9:
    caption: Samples of the training set.
    draw: training_samples
    table: 2
  10: &all_methods
    caption: Restorations of synthetic rain.
    draw: side_by_side
    table: 2
    rivals: [derainnet, ddn, dualcnn, gsderainnet-gaussian, gsderainnet-bilateral]
    methods: [gsderainnet]
  11:
    <<: *all_methods
    caption: Restorations of synthetic rain, enlarged where the rain changed the image most.
    draw: zoomed
    sample: 2
  12:
    caption: Restorations by networks trained with four values of sigma.
    draw: zoomed
    table: 3
    methods: [gsderainnet, gsderainnet-sigma-20, gsderainnet-sigma-30, gsderainnet-sigma-60]
    needs: sigma_sweep
  13:
    <<: *all_methods
    caption: Restorations of photos, with no ground truth shown.
    table: 3
  14:
    <<: *all_methods
    caption: Restorations of a photo, enlarged where it has the most fine detail.
    draw: zoomed
    table: 3
    sample: 0
  15:
    caption: Feature maps of layers 1, 3 and 8, without and with the GS filter, and the share of their values that is zero.
    draw: layer_features
    table: 2
    methods: [gsderainnet-no-filter, gsderainnet]
  16:
    caption: Each filter's run time on each image.
    draw: filter_times
    table: 5
