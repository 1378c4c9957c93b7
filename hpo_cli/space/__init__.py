"""Search spaces: parameters, their conditions, and how a config declares them."""
