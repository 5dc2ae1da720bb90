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
