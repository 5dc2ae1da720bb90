"""Fast twins of plain PyTorch operators. They lie outside a run's identity."""
