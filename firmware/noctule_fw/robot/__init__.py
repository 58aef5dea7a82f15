"""The robot as a whole: what it does in a slot, and when its wheels may turn."""
