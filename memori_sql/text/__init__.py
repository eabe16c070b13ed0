"""Pure functions over English and Chinese text. Nothing here reads a database or calls a model."""
