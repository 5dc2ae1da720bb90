"""The two papers' models and their baselines, as nn.Modules."""
