"""What all models share: finding and loading them, devices and precisions, and batching."""
