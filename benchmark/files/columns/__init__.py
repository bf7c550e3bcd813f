"""From named columns to episodes and back, for every flat format."""
