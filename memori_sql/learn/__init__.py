"""From a turn to the rows that it changes."""
