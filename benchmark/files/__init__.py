"""Users' data, in and out with nothing lost, and the one way to write a file whole."""
