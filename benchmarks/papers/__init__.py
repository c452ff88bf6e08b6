"""Both papers' baselines and ablations."""
