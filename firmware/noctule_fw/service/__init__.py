"""The control loop, and what the board does for a host."""
