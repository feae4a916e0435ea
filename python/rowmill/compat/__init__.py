"""Modules with the interfaces of other packages, so that a program moves by its import."""
