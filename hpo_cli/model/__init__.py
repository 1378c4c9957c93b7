"""The saved model. Nothing here needs a database."""
