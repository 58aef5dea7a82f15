"""Talking to a board, over USB or Bluetooth."""
