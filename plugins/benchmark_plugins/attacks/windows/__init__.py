"""Attacks on short runs of steps: a selector says which, and a perturber what happens to them."""
