"""The parts on the pins, one class each."""
