"""From readings to guarded wheel speeds, in functions that the simulator compiles too."""
