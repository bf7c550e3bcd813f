"""The stages, as plain functions. One marked `@stage` runs in a worker, and its arguments are its cache key."""
