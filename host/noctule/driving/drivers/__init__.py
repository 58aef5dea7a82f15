"""What can steer a simulated robot."""
