"""The sonar world: rooms, echoes, motion, and many robots that run the firmware at once."""
