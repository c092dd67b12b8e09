"""The stored format: results.json, items.parquet, and the folder that holds them."""

FORMAT = 1
