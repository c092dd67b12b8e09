"""Statistics: arrays in, arrays out."""

ALPHA = 0.05
FEWEST_GROUPS = 6  # with fewer, not even a clean sweep reaches p < ALPHA
