"""Learns from what came of queries: examples, fixes, and which of them are worth offering."""
