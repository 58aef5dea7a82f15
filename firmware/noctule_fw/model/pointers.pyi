"""Viper's built-in types, for the type checker. Each is both a cast and an annotation that takes any buffer."""

from typing import Any

ptr8: Any
ptr16: Any
ptr32: Any
uint: Any
