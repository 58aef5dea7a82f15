"""Reading sonar logs, from Noctule or from anywhere else."""
