"""The robustness benchmark for offline RL. Everything a plugin or a script needs is named here."""

from benchmark.api import run
from benchmark.components import Attack, Component, Learner, Suite, Task
from benchmark.contexts import AttackContext, Context, FolderContext, LearnerContext, Profile, Shapes
from benchmark.dataset import Array, Dataset, Episode
from benchmark.defenses import Auditor, Defense, Deployment, Detection, Detector, Planner, Sanitizer
from benchmark.edit import Edit
from benchmark.errors import InputError, OverBudget
from benchmark.findings import Findings
from benchmark.hookspecs import hookimpl
from benchmark.payload import Payload
from benchmark.policy import Policy, TabularPolicy
from benchmark.rollout import log_episodes
from benchmark.tabular.game import Game, play_trigger
from benchmark.tabular.mdp import MDP, Layout
from benchmark.tabular.simulator import Simulator, Steps
from benchmark.tabular.trigger import Memory, ModeTrigger
from benchmark.tabular.values import Evaluation, evaluate_table, least_stealthy_value, optimal_table
from benchmark.threat import BACKDOOR, BOUNDED, CORRUPTION, DELETION, DYNAMICS, Threat, ThreatModel

__all__ = [
    "BACKDOOR",
    "BOUNDED",
    "CORRUPTION",
    "DELETION",
    "DYNAMICS",
    "MDP",
    "Array",
    "Attack",
    "AttackContext",
    "Auditor",
    "Component",
    "Context",
    "Dataset",
    "Defense",
    "Deployment",
    "Detection",
    "Detector",
    "Edit",
    "Episode",
    "Evaluation",
    "Findings",
    "FolderContext",
    "Game",
    "InputError",
    "Layout",
    "Learner",
    "LearnerContext",
    "Memory",
    "ModeTrigger",
    "OverBudget",
    "Payload",
    "Planner",
    "Policy",
    "Profile",
    "Sanitizer",
    "Shapes",
    "Simulator",
    "Steps",
    "Suite",
    "TabularPolicy",
    "Task",
    "Threat",
    "ThreatModel",
    "evaluate_table",
    "hookimpl",
    "least_stealthy_value",
    "log_episodes",
    "optimal_table",
    "play_trigger",
    "run",
]
