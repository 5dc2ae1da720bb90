# The keys are those of `Settings` in src/derainbench/plan/settings.py.
description: the real data sets that are imported, with the papers' recipes shortened and narrowed for two cores.
prefer: [authors-weights, authors-images, trained]  # a minute of training says less about a baseline
stand_ins: {rain12600: rain12600-part, raintrainh: rain200h-part}
fallback_training: {rain: rain800}
further_tests: {rain: [test100, rain100l]}
photos: real-rain
max_pixels: 4.1e6
method_seeds: {freqmamba: [0, 1, 2], gsderainnet: [0, 1, 2]}
skip_training:
  mambair: &large too large for two cores
  fourmer: *large
  ir-sde: *large
  kind: its three parts need far more than a minute of training
  kind++: *large
  mprnet: *large
  msbdn: it diverges at the rate that so brief a training needs
  mspfn: *large
  restormer: *large
  uretinex-net: its authors' weights say more than a minute of training
  vmambair: *large
  derainnet: scoring it takes 20 minutes of one core, which go to its authors' weights
# Rates and sizes were chosen on validation scenes. A card's variants, and DDN, share its changes.
overrides:
  freqmamba:
    arguments: &narrow {width: 16, blocks: [1, 1, 1, 1, 1, 1, 1]}
    recipe: {iterations: [1700, 200], patch: [64, 128], batch: [2, 1], learning_rate: 1.2e-3}
  gsderainnet:
    recipe: {iterations: 800, learning_rate: 1, warm_up: 0.05, drops: [0.7, 0.9]}
  # The baselines keep their full size, and share one number of pixels.
  prenet: {recipe: &brief {iterations: 890, patch: 48, batch: 2, learning_rate: 1e-3, schedule: cosine}}
  dualcnn: {recipe: {<<: *brief, learning_rate: 3e-4}}
  rescan: {recipe: *brief}
  retinexnet: {recipe: *brief}
  zero-dce: {recipe: *brief}
  fecnet: {recipe: *brief}
  griddehazenet: {recipe: *brief}
  aecr-net: {recipe: *brief}
  snr-aware: {recipe: *brief}
  nafnet: {recipe: {<<: *brief, micro_batches: 1}}
  # As narrow as the paper's model, but with the baselines' pixels, since its scans are twice as wide.
  freqmamba-released: {arguments: *narrow, recipe: {<<: *brief, iterations: 500, patch: 64}}
further_runs:
  freqmamba-longer:
    <<: &longer {trained_on: [raintrainl, rain800], joins_tables: true}
    of: freqmamba
    changes: {recipe: {iterations: [6000, 1200], patch: [64, 128], batch: [4, 1]}}
  gsderainnet-longer:
    <<: *longer
    of: gsderainnet
    changes: {recipe: {iterations: 3500, optimiser: adam, learning_rate: 4e-3, schedule: cosine}}
