"""From YAML to a validated Config."""
