"""What every evolution shares: the loop, its folder and its checkpoints."""
