"""D4RL's returns for a random and an expert policy, which normalise a score."""

REFERENCE_SCORES = {
    "halfcheetah": (-280.178953, 12135.0),
    "hopper": (-20.272305, 3234.3),
    "walker2d": (1.629008, 4592.3),
    "carla-lane": (-0.850, 1023.578),
}
