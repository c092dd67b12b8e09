"""BERTScore. Only encoder.py and matching.py import torch, and only when there is something to embed."""
