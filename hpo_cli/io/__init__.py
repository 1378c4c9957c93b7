"""From files and frames to cells, and the ways in which people spell values."""
