"""Run configs and task files: reading YAML with line numbers, and validating it."""
