"""A model of a log's own dynamics, fitted to that log. Attacks, defenses and learners all use it."""
