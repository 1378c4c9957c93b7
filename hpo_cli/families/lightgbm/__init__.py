"""The LightGBM family."""
