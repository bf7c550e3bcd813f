"""The commands, for Python. Each imports what it needs when it runs, so that importing `benchmark` stays quick."""
