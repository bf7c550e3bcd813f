"""The generated tables, each a function of stored records or of the components."""
