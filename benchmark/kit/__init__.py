"""The plugin kit: a new package to start from, and the checks of each kind's contract."""
