"""What all pictures share. Each feature draws its own."""
