"""Pictures of records and of analyses."""
