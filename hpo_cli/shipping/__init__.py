"""The saved model in forms that run elsewhere."""
