"""The model behind the default sampler. It is pure, and knows neither Optuna nor a study."""
