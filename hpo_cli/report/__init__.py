"""The HTML report, made from results alone."""
