"""Whether each sentence of an output follows from its context."""
