"""Boards without hardware, each served as an ordinary port."""
