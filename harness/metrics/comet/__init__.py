"""COMET, from its checkpoints and without its package."""
