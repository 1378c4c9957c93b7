"""Scoring candidates, and judging the result. Nothing here knows Optuna."""
