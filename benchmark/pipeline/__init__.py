"""From a plan to records: cached stages, run in waves by worker processes."""
