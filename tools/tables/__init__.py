"""The manual's measured tables, each a function of the records in docs/records."""
