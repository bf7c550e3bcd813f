"""The leaderboard: rankings from records, and the files that show them."""
