"""From a user's choices to cells, and from those to records or a forecast."""
