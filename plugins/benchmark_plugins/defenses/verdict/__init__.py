"""From what `consistency` flagged, and what it could have seen, to a verdict on each field of a log."""
