"""Fine-tuning a generator."""
