# Released weights, scored as their authors score them. docs/baselines.md has the values that this gives.
# PReNet on Rain100L is the table harness_check of freqmamba.yaml.
title: Outside checks

tables:
  prenet_rain100h:
    <<: &rain
      protocol: y
      metrics: [psnr, ssim]
      decimals: &decimals {psnr: 3, ssim: 4}
      authors_truncation: true
    title: PReNet on Rain100H
    datasets: {Rain100H: rain100h}
    rows: {PReNet: prenet}
    outside_values: {psnr: "29.46", ssim: "0.899"}
    footnotes:
      - text: Its authors report 29.46 dB / 0.899. Their script truncates to 8 bits, and so does this table.

  brn_rain100l:
    <<: *rain
    title: BRN on Rain100L
    datasets: {Rain100L: rain100l}
    rows: {BRN: brn}
    outside_values: {psnr: "38.16", ssim: "0.982"}
    footnotes:
      - text: Its authors report 38.16 dB / 0.982. Their script truncates to 8 bits, and so does this table.

  brn_rain100h:
    <<: *rain
    title: BRN on Rain100H
    datasets: {Rain100H: rain100h}
    rows: {BRN: brn}
    outside_values: {psnr: "30.47", ssim: "0.913"}
    footnotes:
      - text: Its authors report 30.47 dB / 0.913. Their script truncates to 8 bits, and so does this table.

  uretinex:
    <<: &dark
      task: dark
      protocol: rgb
      metrics: psnr
      decimals: *decimals
      datasets: {LOL-v1: {test: lol-v1, train: lol-v1}}
    title: URetinex-Net on LOL-v1, with its ratio from the truth
    authors_truncation: true
    rows: {URetinex-Net: uretinex-net-truth}
    outside_values: {psnr: "21.33"}
    footnotes:
      - text: >-
          Its authors report 21.3282 dB, which FreqMamba prints as 21.33. Their script truncates to 8 bits, and so
          does this table.

  low_light:
    <<: *dark
    title: released weights on LOL-v1, beside values from other sources
    metrics: [psnr, ssim]
    rows:
      Zero-DCE: {method: zero-dce, origin: authors-weights}
      URetinex-Net: {method: uretinex-net, origin: authors-weights}
      FECNet: {method: fecnet, origin: authors-weights}
      Fourmer: &fourmer {method: fourmer-low-light, origin: authors-weights}
    footnotes:
      - rows: [Zero-DCE]
        text: Other methods' tables give it 14.86 dB.
      - rows: [URetinex-Net]
        text: A user of its script for photos reports 19.8416 dB. That script truncates to 8 bits, which costs 0.018 dB.
      - rows: [FECNet, Fourmer]
        text: Their papers give 23.44 and 23.57 dB. Both values are recalled, and have not been checked against the papers.

  gt_mean:
    <<: *dark
    title: LOL-v1, with each result scaled to the brightness of its truth
    protocol: gt-mean
    metrics: [psnr, ssim]
    decimals: {ssim: 4}
    rows:
      dark input: input
      RetinexNet: retinexnet
      KinD: kind
      Zero-DCE: zero-dce
      KinD++: kind++
      URetinex-Net: uretinex-net
      FECNet: fecnet
      SNR-Aware: snr-aware
      Fourmer: *fourmer
      FreqMamba: freqmamba
    footnotes:
      - text: Some low-light papers score this way. FreqMamba's Table 4 is measured here without it.
