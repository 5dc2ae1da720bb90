# Snakemake decides what is out of date, from digests of the settings, data and code. So this stage always runs.
# It does not depend on data/, because DVC would then fail without the data, or rewrite data.dvc to match other data.
stages:
  reproduce:
    cmd: PATH=".venv/bin:$PATH" snakemake --cores 8 all --config scale=${scale}
    always_changed: true
    outs:
      - results/${scale}:
          persist: true  # or DVC would empty it first
          cache: false
metrics:
  - results/${scale}/metrics.json
plots:
  - results/${scale}/curves.csv:
      template: workflow/dvc-curves.json
      title: Training curves
      x: share
      x_label: share of the run
      y: validation_psnr
      y_label: validation PSNR (dB)
