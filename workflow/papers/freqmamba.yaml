# docs/own-tables.md describes the keys. Labels are those of published.csv.
title: FreqMamba
method: freqmamba
headline: {table: 1, dataset: Rain100L}
audited: true
published: published.csv
inferred_sizes: {freqmamba: its width was inferred from the printed parameter count}

tables:
  1:
    title: deraining
    protocol: y-rounded
    metrics: [psnr, ssim, params_m, gflops]
    open: true
    datasets:
      Rain100H: {test: rain100h, train: raintrainh}
      Rain100L: &rain100l {test: rain100l, train: raintrainl}
      Test2800: {test: test2800, train: rain12600}
      Test1200: {test: test1200, train: did-mdn}
    rows:
      DerainNet: derainnet
      UMRL: umrl
      RESCAN: rescan
      PReNet: prenet
      MSPFN: mspfn
      SPAIR: spair
      MPRNet: mprnet
      Restormer: restormer
      Fourmer: fourmer
      IR-SDE: ir-sde
      MambaIR: mambair
      VmambaIR: vmambair
      FreqMamba: freqmamba
    lead: {row: FreqMamba, metrics: psnr}
    footnotes:
      - rows: [DerainNet, UMRL, RESCAN, PReNet, MSPFN, SPAIR, MPRNet, Restormer, VmambaIR]
        text: >-
          The published row equals the one in VmambaIR's README. VmambaIR and Restormer train one model on the
          mixed Rain13K set, whereas FreqMamba trains one per data set.
      - rows: [PReNet, MSPFN, MPRNet, Restormer]
        text: >-
          Trained per data set, these score much higher. PReNet's authors report 37.48 dB on Rain100L and 29.46
          on Rain100H. On Test1200, NeRD-Rain's authors list MSPFN at 33.72, MPRNet at 33.99 and Restormer at
          35.29, all above FreqMamba's 33.36.
      - rows: [Fourmer, MambaIR]
        text: The origin of the published row is unconfirmed.
      - datasets: [Test2800]
        text: &test2800 >-
          By the account of MSPFN's author, half of Test2800 lies inside the training set Rain12600. Training here
          leaves shared scenes out, unless a cell says otherwise.
      - datasets: [Rain100H]
        text: >-
          546 of RainTrainH's 1,800 images share scenes with Rain100H. PReNet trains on the other 1,254; IR-SDE
          and FreqMamba state 1,800.
      - rows: [DerainNet, RESCAN, Restormer, Fourmer, IR-SDE]
        text: The printed parameter count disagrees with the authors' released model.
      - rows: [IR-SDE]
        text: The measured GFLOPs are those of all 100 sampling steps.
      - text: >-
          The field's GFLOPs are multiply-accumulates of convolutions and matrix products. They are counted at
          256 x 256; the paper states no size.

  2:
    title: components
    protocol: y-rounded
    metrics: [psnr, ssim]
    decimals: &four_for_ssim {ssim: 4}
    datasets: {Rain100L: *rain100l}
    rows:
      no Fourier branch: freqmamba-no-fourier
      no frequency band branch: freqmamba-no-band
      no spatial Mamba: freqmamba-no-spatial-mamba
      no attention map: freqmamba-no-prior
      full: freqmamba
    ablation_of: full
    lead: &ablation {row: full, metrics: psnr, text: "the full model beats the one with {rival}"}

  3:
    title: losses
    protocol: y-rounded
    metrics: [psnr, ssim]
    decimals: *four_for_ssim
    datasets: {Rain100L: *rain100l}
    rows:
      no frequency loss: freqmamba-no-frequency-loss
      no amplitude loss: freqmamba-no-amplitude-loss
      no phase loss: freqmamba-no-phase-loss
      full: freqmamba
    ablation_of: full
    lead: *ablation

  4:
    title: low light
    task: dark
    protocol: rgb
    metrics: [psnr, ssim]
    decimals: *four_for_ssim
    open: true
    datasets:
      LOL-v1: {test: lol-v1, train: lol-v1}
      LOL-v2-syn: {test: lol-v2-syn, train: lol-v2-syn}
    rows:
      RetinexNet: retinexnet
      KinD: kind
      Zero-DCE: zero-dce
      KinD++: kind++
      URetinex-Net: uretinex-net-truth
      URetinex-Net, fixed ratio: uretinex-net
      FECNet: fecnet
      SNR-Aware: snr-aware
      FreqMamba: freqmamba
    lead: {row: FreqMamba, metrics: psnr}
    footnotes:
      - rows: [KinD, KinD++, URetinex-Net]
        text: >-
          The authors' LOL scripts take the brightness ratio from the ground truth, and their reference-free
          scripts use a fixed one. The two modes are not comparable. The published row of URetinex-Net is the
          first, so it is measured that way here, and FreqMamba's lead over it is not tested.
      - rows: [RetinexNet, KinD, SNR-Aware]
        text: >-
          Retinexformer's authors list other values. On LOL-v1 and LOL-v2-syn: RetinexNet 16.77 and 17.13 dB,
          KinD 20.86 and 13.29, SNR-Aware 24.61 and 24.14. That 24.61 is above FreqMamba's 23.57.
      - &inferred {text: "The paper does not name its protocol: RGB is inferred, and its SSIM variant is unknown."}

  5:
    title: haze
    task: haze
    protocol: rgb
    metrics: [psnr, ssim]
    decimals: *four_for_ssim
    open: true
    datasets:
      Dense-Haze: {test: dense-haze, train: dense-haze}
      NH-HAZE: {test: nh-haze, train: nh-haze}
    rows:
      DCP: dcp
      DehazeNet: dehazenet
      GridDehazeNet: griddehazenet
      MSBDN: msbdn
      AECR-Net: aecr-net
      FreqMamba: freqmamba
    lead: {row: FreqMamba, metrics: psnr}
    footnotes:
      - rows: [DCP, DehazeNet, GridDehazeNet, MSBDN, AECR-Net]
        text: The published row equals the one in AECR-Net's README.
      - datasets: [NH-HAZE]
        text: >-
          DehazeFormer's author saw runs on NH-HAZE range from 18.5 to over 20 dB, far more than FreqMamba's
          0.05 dB lead.
      - text: The paper states no split. Here pairs 1 to 50 are for training and 51 to 55 for testing.
      - *inferred

  spectrum_swap:
    title: swapping the spectra of rainy and clean images (Figure 2)
    protocol: y
    metrics: psnr
    datasets: {Rain100L: *rain100l}
    rows:
      rainy input: input
      clean amplitude, rainy phase: clean-amplitude
      rainy amplitude, clean phase: clean-phase
    lead:
      row: clean amplitude, rainy phase
      rivals: ["rainy amplitude, clean phase"]
      metrics: psnr
      text: "rain lies mainly in the amplitude: mending it gains more than mending the phase"
    footnotes:
      - text: Both swaps use the ground truth, so neither is a method. They are clipped and not rounded.

  harness_check:
    title: this harness against PReNet's own published score
    protocol: y
    metrics: [psnr, ssim]
    decimals: {psnr: 3, ssim: 4}
    authors_truncation: true
    datasets: {Rain100L: *rain100l}
    rows: {PReNet: prenet}
    outside_values: {psnr: "37.48", ssim: "0.979"}
    footnotes:
      - text: >-
          PReNet's authors report 37.48 dB / 0.979 for these weights. Their script truncates to 8 bits, and so does
          this table alone; everywhere else results are rounded.

figures:
  2:
    caption: A rainy and a clean image, and each one's Fourier amplitude with the other's phase.
    draw: side_by_side
    table: spectrum_swap
    methods: [clean-amplitude, clean-phase]
  3:
    caption: The orders of the spatial scan and of the band scan, from the indices that the network uses. Each also runs in reverse.
    draw: scan_orders
  5:
    caption: The degradation prior's attention map, and the three branches' features in the first block, before gating. Each shows the mean magnitude over channels, from its own low (dark) to its own high.
    draw: branch_features
    table: 1
    methods: [freqmamba]
  6:
    caption: Error maps of FreqMamba and of other methods.
    draw: error_maps
    table: 1
    rivals: [restormer, mprnet, prenet, rescan]
    methods: [freqmamba]
  7: &zoomed_rivals
    caption: Restorations, enlarged where the rain changed the image most.
    draw: zoomed
    table: 1
    rivals: [restormer, mprnet, mambair, prenet, umrl, rescan, derainnet]
    methods: [freqmamba]
    sets: [rain100l]
    sample: 0
  8:
    <<: *zoomed_rivals
    sets: [rain100h, test100]
    sample: 2
  9:
    caption: Error maps without and with the attention map.
    draw: error_maps
    table: 2
    methods: [freqmamba-no-prior, freqmamba]
