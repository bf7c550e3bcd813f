"""Point mazes: one rewarded place, and data whose driver was going elsewhere."""
