"""What the robot's thread carries out, one at a time."""
