"""The stages. A job's key holds everything that decides its output."""
