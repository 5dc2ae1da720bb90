# The keys are those of `Settings` in src/derainbench/plan/settings.py.
description: bundled photos with synthetic rain, darkness and haze; tiny networks, trained for seconds.
synthetic: true
fallback_training: &demo_sets {rain: demo-rain, dark: demo-dark, haze: demo-haze}
further_tests: *demo_sets
photos: demo-rain
timing_seconds: 0.1
max_pixels: 1e6
skip_training: &large
  aecr-net: &slow too slow for the demo
  fourmer: *slow
  ir-sde: *slow
  kind: *slow
  kind++: *slow
  mprnet: *slow
  msbdn: *slow
  mspfn: *slow
  nafnet: *slow
  restormer: *slow
  snr-aware: *slow
  uretinex-net: *slow
  vmambair: *slow
skip_cost: {<<: *large, freqmamba-released: *slow, mambair: *slow}
overrides:
  freqmamba:
    arguments: {width: 8, blocks: [1, 0, 0, 1, 0, 0, 1]}
    recipe: {iterations: 120, patch: 64, batch: 1, learning_rate: 6e-3}
  gsderainnet:
    arguments: {depth: 10}
    recipe: {iterations: 80, batch: 2, optimiser: adam, learning_rate: 5e-3, schedule: cosine}
  derainnet:
    arguments: {width: 16}
    recipe: &brief {iterations: 40, patch: 32, batch: 2, learning_rate: 5e-3, schedule: cosine}
  dualcnn: {arguments: {width: 16, depth: 4}, recipe: *brief}
  prenet: {arguments: {width: 8, stages: 2}, recipe: *brief}
  rescan: {arguments: {width: 8, stages: 2}, recipe: *brief}
  mambair: {arguments: {width: 8, blocks: [1, 0, 0, 1, 0, 0, 1]}, recipe: *brief}
  freqmamba-released: {arguments: {width: 8, blocks: [1, 0, 0, 1, 0, 0, 1]}, recipe: *brief}
  restormer: {arguments: {dim: 8, num_blocks: [1, 1, 1, 1], num_refinement_blocks: 1}, recipe: *brief}
  mprnet: {arguments: {n_feat: 8, scale_unetfeats: 4, scale_orsnetfeats: 4, num_cab: 1}, recipe: *brief}
  retinexnet: {arguments: {width: 16}, recipe: *brief}
  zero-dce: {arguments: {width: 16}, recipe: *brief}
  fecnet: {recipe: *brief}
  griddehazenet: {arguments: {width: 4}, recipe: *brief}
