"""The only caller of models."""
