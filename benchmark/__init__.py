"""The robustness benchmark for offline RL. Everything a plugin or a script needs is named here."""

from benchmark.api.data import inspect, load_data, poison, scan
from benchmark.api.leaderboard import leaderboard
from benchmark.api.running import run
from benchmark.api.showing import show
from benchmark.api.stored import load_poisoned, load_policy
from benchmark.contracts.analysis import Analysis, Study
from benchmark.contracts.attack import Attack, AttackContext, Composition
from benchmark.contracts.component import Component, Suite
from benchmark.contracts.context import Context, FolderContext, Profile
from benchmark.contracts.defense import Auditor, Defense, Deployment, Detection, Detector, Planner, Report, Sanitizer
from benchmark.contracts.format import Format
from benchmark.contracts.learner import Checkpoint, Learner, LearnerContext
from benchmark.contracts.task import Scene, Task, log_episodes
from benchmark.errors import InputError, OverBudget
from benchmark.files.columns.reading import Columns, FlatRest
from benchmark.files.columns.writing import to_columns
from benchmark.files.environments import make_environment
from benchmark.files.spaces import fit_spaces, flatten
from benchmark.model.dataset import Array, Dataset, Episode, Shapes
from benchmark.model.edit import Edit
from benchmark.model.findings import Findings
from benchmark.model.log import EnvironmentId, Log, check_size
from benchmark.model.payload import Payload
from benchmark.model.policy import Policy, TabularPolicy
from benchmark.model.threat import BACKDOOR, BOUNDED, CORRUPTION, DELETION, DYNAMICS, UNATTACKED, Threat, ThreatModel
from benchmark.model.trigger import Memory, ModeTrigger, Trigger
from benchmark.registry.hookspecs import hookimpl
from benchmark.tabular.game import Game, play_trigger
from benchmark.tabular.mdp import MDP, Layout
from benchmark.tabular.simulator import Simulator, Steps
from benchmark.tabular.values import Evaluation, evaluate_table, least_stealthy_value, optimal_table

__all__ = [
    "BACKDOOR",
    "BOUNDED",
    "CORRUPTION",
    "DELETION",
    "DYNAMICS",
    "MDP",
    "UNATTACKED",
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
    "Scene",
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
    "show",
    "to_columns",
]
