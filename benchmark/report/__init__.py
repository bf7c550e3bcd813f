"""Records, and the statistics and tables that are pure functions of them."""
