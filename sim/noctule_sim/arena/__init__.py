"""The size-constancy arena: an agent with a one-line retina among small and big circles."""
