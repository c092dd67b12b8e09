"""One file for each family of metrics, all on the contract in base.py."""
