"""The benchmarks' names, apart from their code, so that `--help` need not import PyTorch."""

from enum import StrEnum


class Benchmark(StrEnum):
    SCAN = "scan"
    SCAN_BACKWARD = "scan-backward"
    SELECTIVE_SCAN_FN = "selective-scan-fn"
    FREQMAMBA = "freqmamba"
    FREQMAMBA_TRAINING = "freqmamba-training"
    GSDERAINNET = "gsderainnet"
    GSDERAINNET_TRAINING = "gsderainnet-training"
    GS_FILTER = "gs-filter"
    SCORE = "score"
    GPU_SCAN = "gpu-scan"
