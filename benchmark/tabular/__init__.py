"""Finite MDPs, where a policy and a trigger can be audited and evaluated exactly."""
