"""What a user can set: the robot and the physics, from a file or by name."""
