"""The XGBoost family."""
