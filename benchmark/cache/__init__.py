"""Keeping what jobs computed, under keys that hold all that decided it."""
