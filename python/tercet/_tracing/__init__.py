"""Front ends of the model graph. docs/internals/graph.md explains how they work."""
