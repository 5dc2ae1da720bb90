"""Layers of (batch, H, W, channels) maps. Each has a fused CPU kernel and a plain PyTorch twin."""
