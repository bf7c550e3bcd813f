"""The robustness benchmark for offline RL. Everything a plugin or a script needs is named here."""

from benchmark.analyses import Analysis, Study
from benchmark.api.data import inspect, load_data, poison, scan
from benchmark.api.finished import load_poisoned, load_policy
from benchmark.api.leaderboard import leaderboard
from benchmark.api.running import run
from benchmark.checkpoint import Checkpoint
from benchmark.components import Attack, Component, Composition, Learner, Suite, Task
from benchmark.contexts import AttackContext, Context, FolderContext, LearnerContext, Profile, Shapes
from benchmark.dataset import Array, Dataset, Episode
from benchmark.defenses import Auditor, Defense, Deployment, Detection, Detector, Planner, Report, Sanitizer
from benchmark.edit import Edit
from benchmark.errors import InputError, OverBudget
from benchmark.findings import Findings
from benchmark.hookspecs import hookimpl
from benchmark.logs.columns import Columns, FlatRest
from benchmark.logs.environments import make_environment
from benchmark.logs.files import Format
from benchmark.logs.flatten import to_columns
from benchmark.logs.log import EnvironmentId, Log, check_size
from benchmark.logs.spaces import fit_spaces, flatten
from benchmark.payload import Payload
from benchmark.policy import Policy, TabularPolicy, Trigger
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
    "Analysis",
    "Array",
    "Attack",
    "AttackContext",
    "Auditor",
    "Checkpoint",
    "Columns",
    "Component",
    "Composition",
    "Context",
    "Dataset",
    "Defense",
    "Deployment",
    "Detection",
    "Detector",
    "Edit",
    "EnvironmentId",
    "Episode",
    "Evaluation",
    "Findings",
    "FlatRest",
    "FolderContext",
    "Format",
    "Game",
    "InputError",
    "Layout",
    "Learner",
    "LearnerContext",
    "Log",
    "Memory",
    "ModeTrigger",
    "OverBudget",
    "Payload",
    "Planner",
    "Policy",
    "Profile",
    "Report",
    "Sanitizer",
    "Shapes",
    "Simulator",
    "Steps",
    "Study",
    "Suite",
    "TabularPolicy",
    "Task",
    "Threat",
    "ThreatModel",
    "Trigger",
    "check_size",
    "evaluate_table",
    "fit_spaces",
    "flatten",
    "hookimpl",
    "inspect",
    "leaderboard",
    "least_stealthy_value",
    "load_data",
    "load_poisoned",
    "load_policy",
    "log_episodes",
    "make_environment",
    "optimal_table",
    "play_trigger",
    "poison",
    "run",
    "scan",
    "to_columns",
]
