# The keys are those of `Settings` in src/derainbench/plan/settings.py.
extends: cpu
description: the papers' own training sets as far as they can be had, for about a day of two cores.
papers: ../studies/studies.yaml
own_sets_only: [freqmamba_table2, freqmamba_table3]
method_seeds:
  freqmamba: &three [0, 1, 2]
  freqmamba-no-fourier: *three
  freqmamba-no-band: *three
  freqmamba-no-spatial-mamba: *three
  freqmamba-no-prior: *three
  freqmamba-no-frequency-loss: *three
  freqmamba-no-amplitude-loss: *three
  freqmamba-no-phase-loss: *three
  gsderainnet: *three
  ddn: *three
  gsderainnet-gaussian: *three
  gsderainnet-bilateral: *three
  gsderainnet-no-filter: *three
  gsderainnet-patch-32: *three
  gsderainnet-patch-128: *three
overrides:
  freqmamba: {recipe: {iterations: [2600, 200]}}
  gsderainnet: {recipe: {iterations: 2000}}
further_runs:
  # The headline, and its recipe for heavy rain and for low light. In short runs on validation scenes, other shapes
  # of the same cost scored alike, and fewer states scored less. The rate is below those runs' best, as this is longer.
  freqmamba-longer:
    trained_on: raintrainl
    changes:
      arguments: &deep {width: 32, blocks: [3, 2, 1, 1, 1, 2, 3]}
      recipe: &tuned
        loss: &rmse {l1: 0, amplitude: 0, phase: 0, rmse: 1}
        iterations: [19000, 2800, 900]
        patch: [64, 128, 256]
        batch: [4, 2, 1]
        optimiser: soap
        learning_rate: 2e-3
        rate_factors:
          # docs/training.md has the reasons for these two.
          <<: &fourier {"*.fourier.phase.*": 0.02, "*.fourier.amplitude.*.bias": 0}
          # At the full rate, noise in the widest layers makes the features grow a hundredfold.
          "stages.[234].*": 0.35
          "down.*": 0.35
          "up.*": 0.35
        betas: [0.95, 0.99]
        weight_decay: 0.01
        schedule: linear
        final_learning_rate: 0
        warm_up: 0.02
        clip_norm: 0.1
        augment: mirror
        validate_every: 1000
  freqmamba-heavy-rain:
    of: freqmamba
    title: FreqMamba, longer run on heavy rain
    trained_on: [raintrainh, rain200h-part]
    joins_tables: true
    changes: {arguments: *deep, recipe: {<<: *tuned, iterations: [1700, 250, 80]}}
  freqmamba-low-light: &low_light
    of: freqmamba
    title: FreqMamba, longer run
    task: dark
    trained_on: lol-v1
    joins_tables: true
    changes:
      recipe: {<<: *tuned, iterations: [7000, 2000, 1500], augment: flips-and-turns}
  freqmamba-low-light-with-leak: {<<: *low_light, title: "FreqMamba, longer run on the paper's split", keep_leaks: true}
  freqmamba-x4: {of: freqmamba, changes: &fourfold {recipe: {iterations: [10400, 800]}}}
  freqmamba-no-fourier-x4: {of: freqmamba-no-fourier, changes: *fourfold}
  freqmamba-no-spatial-mamba-x4: {of: freqmamba-no-spatial-mamba, changes: *fourfold}
  # One recipe for three networks, each for about the same three spans of processor time.
  gsderainnet-1-span:
    of: gsderainnet
    changes:
      recipe: &gsderainnet
        <<: &alike
          {optimiser: soap, weight_decay: 0.01, schedule: linear, final_learning_rate: 0, warm_up: 0.03,
           clip_norm: 0.1, augment: mirror, patch: 64}
        loss: {mse: 0, rmse: 1}
        batch: 4
        learning_rate: 6e-3
        iterations: 1400
  gsderainnet-4-spans: {of: gsderainnet, changes: {recipe: {<<: *gsderainnet, iterations: 5600}}}
  gsderainnet-longer: {trained_on: raintrainl, changes: {recipe: {<<: *gsderainnet, iterations: 22400}}}
  freqmamba-1-span:
    of: freqmamba
    changes:
      recipe: &freqmamba
        <<: *alike
        loss: *rmse
        batch: 2
        learning_rate: 3e-3
        rate_factors: *fourier
        iterations: 425
  freqmamba-4-spans: {of: freqmamba, changes: {recipe: {<<: *freqmamba, iterations: 1700}}}
  freqmamba-16-spans: {of: freqmamba, changes: {recipe: {<<: *freqmamba, iterations: 6800}}}
  prenet-1-span:
    of: prenet
    changes: {recipe: &prenet {<<: *alike, loss: {ssim: 0, rmse: 1}, batch: 1, learning_rate: 3e-3, iterations: 425}}
  prenet-4-spans: {of: prenet, changes: {recipe: {<<: *prenet, iterations: 1700}}}
  prenet-16-spans: {of: prenet, changes: {recipe: {<<: *prenet, iterations: 6800}}}
