"""Promotion, expiry, merging and retention, on a schedule or on demand."""
