"""Each process that a test starts runs this first. Collecting less often takes a quarter off importing litellm."""

import gc

gc.set_threshold(100_000)
