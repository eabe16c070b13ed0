"""From a question to a block of memories, with SQL alone."""
