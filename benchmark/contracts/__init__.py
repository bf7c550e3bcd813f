"""What plugin authors subclass: a file for each kind, with its context."""
