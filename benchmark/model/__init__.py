"""The nouns: data, a change to it, policies, triggers, threats, and running a policy in an environment."""
