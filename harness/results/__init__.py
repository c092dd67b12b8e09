"""The stored format: results.json, items.parquet, and the folder that holds them."""

FORMAT = 1
UNPARSED = "(unparsed)"  # in a confusion matrix, the answers that match no label
