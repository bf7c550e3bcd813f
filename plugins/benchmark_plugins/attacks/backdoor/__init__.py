"""The MDP backdoor: a policy that passes testing, designed together with a trigger that bends the dynamics."""
