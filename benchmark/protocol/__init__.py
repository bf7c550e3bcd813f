"""What is measured. Start with experiment.py."""
