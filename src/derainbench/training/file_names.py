"""The names in and around a run's folder, for those modules that must not import torch."""

from pathlib import Path

RUNS = Path("runs")
WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
PREVIOUS_CHECKPOINT = "checkpoint-previous.safetensors"
