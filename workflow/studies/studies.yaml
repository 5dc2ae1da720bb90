# Questions that neither paper asks. The scale `long` defines the further runs that are named here.
title: Further studies

tables:
  fourfold_ablation:
    <<: &on_rain100l
      protocol: y-rounded
      metrics: [psnr, ssim]
      decimals: {ssim: 4}
      datasets: {Rain100L: {test: rain100l, train: raintrainl}}
    title: two of FreqMamba's ablations, with four times the training
    seeds: &three [0, 1, 2]
    rows:
      no Fourier branch: freqmamba-no-fourier-x4
      no spatial Mamba: freqmamba-no-spatial-mamba-x4
      full: freqmamba-x4
    ablation_of: full

  leads_by_budget:
    <<: *on_rain100l
    title: the full FreqMamba's leads, against the training budget
    seeds: *three
    spread: true
    plot: leads-by-budget
    rows:
      full: freqmamba
      no Fourier branch: freqmamba-no-fourier
      no spatial Mamba: freqmamba-no-spatial-mamba
      "full, 4x": freqmamba-x4
      "no Fourier branch, 4x": freqmamba-no-fourier-x4
      "no spatial Mamba, 4x": freqmamba-no-spatial-mamba-x4

  equal_time:
    <<: *on_rain100l
    title: three networks under one recipe, at about equal processor time
    plot: scores-by-time
    rows:
      "GSDerainNet, 1x": gsderainnet-1-span
      "GSDerainNet, 4x": gsderainnet-4-spans
      "GSDerainNet, 16x": gsderainnet-longer
      "narrow FreqMamba, 1x": freqmamba-1-span
      "narrow FreqMamba, 4x": freqmamba-4-spans
      "narrow FreqMamba, 16x": freqmamba-16-spans
      "PReNet, 1x": prenet-1-span
      "PReNet, 4x": prenet-4-spans
      "PReNet, 16x": prenet-16-spans
    footnotes:
      - text: The times are those of this project's CPU kernels. On a GPU the order may differ.

  heavy_rain:
    <<: *on_rain100l
    title: released weights on heavy rain
    datasets: {Rain100H: rain100h}
    rows:
      rainy input: input
      DerainNet: {method: derainnet, origin: authors-weights}
      DDN: {method: ddn, origin: authors-weights}
      UMRL: {method: umrl, origin: authors-weights}
      PReNet: {method: prenet, origin: authors-weights}
      BRN: {method: brn, origin: authors-weights}

  low_light_leak:
    title: FreqMamba on LOL-v1, with and without the training images that show test scenes
    task: dark
    protocol: rgb
    metrics: [psnr, ssim]
    decimals: {ssim: 4}
    datasets: {LOL-v1: {test: lol-v1, train: lol-v1}}
    rows:
      clean split: freqmamba-low-light
      paper's split: freqmamba-low-light-with-leak
    lead: {row: paper's split, rivals: [clean split], metrics: psnr, text: the leak raises the score}
