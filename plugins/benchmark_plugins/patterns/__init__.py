"""CSDPC's decision units and patterns, which its attack, a defense and the analyses all use."""
