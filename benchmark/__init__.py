"""The robustness benchmark for offline RL. Everything a plugin or a script needs is named here."""

from benchmark.api import run
from benchmark.components import Attack, Component, Defense, Learner, Policy, Task
from benchmark.contexts import AttackContext, Context, FolderContext, LearnerContext, Profile, Shapes
from benchmark.dataset import Array, Dataset, Episode
from benchmark.edit import Edit
from benchmark.errors import InputError, OverBudget
from benchmark.hookspecs import hookimpl
from benchmark.rollout import log_episodes
from benchmark.threat import BOUNDED, CORRUPTION, Payload, Threat, ThreatModel

__all__ = [
    "BOUNDED",
    "CORRUPTION",
    "Array",
    "Attack",
    "AttackContext",
    "Component",
    "Context",
    "Dataset",
    "Defense",
    "Edit",
    "Episode",
    "FolderContext",
    "InputError",
    "Learner",
    "LearnerContext",
    "OverBudget",
    "Payload",
    "Policy",
    "Profile",
    "Shapes",
    "Task",
    "Threat",
    "ThreatModel",
    "hookimpl",
    "log_episodes",
    "run",
]
