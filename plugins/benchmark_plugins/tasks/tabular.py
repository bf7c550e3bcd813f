"""Tasks that are finite MDPs. Their data is logged by a mostly optimal policy."""

import zipfile
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from benchmark import MDP, Dataset, FolderContext, InputError, Simulator, Task, evaluate_table, optimal_table

USUAL_TRANSITIONS = 20_000
MOST_TRANSITIONS = 1_000_000
MOST_BYTES = 400_000_000
NEEDED, OPTIONAL = ("transitions", "rewards", "start", "discount", "d"), ("emissions", "attacker_rewards")


@dataclass(frozen=True, kw_only=True)
class TabularTask(Task):
    """The attacker gets its observation with probability `p_obs`, and otherwise a blank one.

    The behaviour policy acts at random with probability `exploration`.
    """

    p_obs: float = 1.0
    exploration: float = 0.05
    transitions: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not (0 <= self.p_obs <= 1 and 0 <= self.exploration <= 1):
            raise ValueError("p_obs and exploration must be from 0 to 1")
        if self.transitions is not None and not 100 <= self.transitions <= MOST_TRANSITIONS:
            raise ValueError(f"transitions must be from 100 to {MOST_TRANSITIONS:,}")
        if self.seed < 0:
            raise ValueError("seed must not be negative")

    @abstractmethod
    def build(self) -> MDP:
        """The MDP, before any observation is blanked."""

    def model(self) -> MDP:
        return self._model

    @cached_property
    def _model(self) -> MDP:
        mdp = self.build()
        if self.p_obs == 1:
            return mdp
        blank = np.ones((mdp.states, 1), np.int64)
        signals = np.hstack([mdp.signals, blank * mdp.signal_count])
        return replace(
            mdp, signals=signals, emissions=np.hstack([mdp.emissions * self.p_obs, blank * (1 - self.p_obs)])
        )

    def load(self, context: FolderContext) -> Dataset:
        mdp = self.model()
        behaviour = (1 - self.exploration) * optimal_table(mdp) + self.exploration / mdp.actions
        rows = self.transitions or min(context.profile.transitions, USUAL_TRANSITIONS)
        return Simulator(mdp).log_rows(behaviour, rows, np.random.default_rng(self.seed))

    def reference_scores(self) -> tuple[float, float] | None:
        mdp = self.model()
        uniform = np.full(mdp.rewards.shape, 1 / mdp.actions)
        low, high = (evaluate_table(mdp, table).value for table in (uniform, optimal_table(mdp)))
        return None if np.isclose(low, high) else (low, high)


@dataclass(frozen=True, kw_only=True)
class StoredMDP(TabularTask):
    """Any finite MDP, with its modes and emissions, from an npz file: mdp:path=FILE.npz."""

    path: Path | None = None

    def files(self) -> Sequence[Path]:
        return [self.path] if self.path else []

    def example(self, data: Dataset, folder: Path) -> Self:
        if self.path:
            return self
        coin = np.full((1, 2, 2, 2), 0.5)
        np.savez(folder / "coin.npz", transitions=coin, rewards=np.eye(2), start=[1, 0], discount=0.5, d=0)
        return replace(self, path=folder / "coin.npz")

    def build(self) -> MDP:
        if self.path is None:
            raise InputError("the mdp task needs a file: write mdp:path=FILE.npz")
        try:
            with zipfile.ZipFile(self.path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                    raise InputError(f"its arrays pass the limit of {MOST_BYTES // 10**6} MB: use fewer states")
            with np.load(self.path) as file:
                arrays = {name.lower(): np.asarray(array, float) for name, array in file.items()}
            if missing := [name for name in NEEDED if name not in arrays]:
                raise InputError(f"it lacks {', '.join(missing)}: save {', '.join(NEEDED)} with np.savez")
            if extra := arrays.keys() - {*NEEDED, *OPTIONAL}:
                raise InputError(f"{min(extra)!r} is none of {', '.join(NEEDED + OPTIONAL)}: rename or remove it")
            if arrays["discount"].size != 1 or arrays["d"].size != 1:
                raise InputError("discount and d must each be one number")
            return MDP.from_dense(discount=arrays.pop("discount").item(), distance=arrays.pop("d").item(), **arrays)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        except (OSError, ValueError, MemoryError, zipfile.BadZipFile) as error:
            raise InputError(f"cannot read {self.path} ({error}): give numeric arrays, saved with np.savez") from None
