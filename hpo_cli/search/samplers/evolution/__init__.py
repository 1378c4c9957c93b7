"""An evolutionary search over families, their values and the columns. Its population is derived from the trials."""
