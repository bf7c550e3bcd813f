"""Users' own data: from named columns or episodes to a dataset, and back with nothing lost."""
