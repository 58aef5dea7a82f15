"""How fast code is compiled."""
