"""Noctule's firmware. Everything outside `board` also runs under CPython."""
