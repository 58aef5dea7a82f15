"""A physical robot: its robot.toml, and checking, logging and driving it."""
