"""The built-in plugins. They use only what `benchmark` gives to any plugin."""
