"""Which model to ship. It is worked out from stored results, so an earlier release's get one too."""
