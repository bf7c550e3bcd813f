"""Finding plugins, and turning `name:parameter=value` into a component."""
