"""Models that grade outputs, or choose between two."""
