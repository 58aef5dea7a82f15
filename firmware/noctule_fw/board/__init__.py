"""The only code that needs a real MicroPython port."""
