"""How jobs run. Nothing here knows what they compute."""
