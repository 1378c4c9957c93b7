"""The CatBoost family."""
