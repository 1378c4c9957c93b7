"""The search: which trial comes next, when one is pruned, and when there are enough. It knows no table and no storage.

A `Scheduler` decides, from a read-only `History` and a `Budget`. A `Sampler` only suggests values."""
