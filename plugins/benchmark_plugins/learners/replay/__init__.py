"""Record d3rlpy's own update once, compile it, and replay it for every step of every agent.

This package leans on the internals of d3rlpy and torch, which is why pyproject.toml bounds both.
"""
