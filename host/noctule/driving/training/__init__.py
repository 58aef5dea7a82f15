"""From rooms to a trained model."""
