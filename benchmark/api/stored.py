"""Loading what a finished run made, from its record and the cache."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from benchmark.contracts.learner import Learner
from benchmark.errors import InputError
from benchmark.model.dataset import Dataset
from benchmark.model.policy import Policy

if TYPE_CHECKING:
    from benchmark.cache.store import Entry


def load_policy(
    record: str | Path,
    seed: int | None = None,
    agent: Literal["attacked", "clean", "clean_defended"] = "attacked",
    *,
    learner: Learner | None = None,
    plugins: Sequence[str | Path] = (),
) -> Policy:
    """`record` is a result's path, and `seed` is by default its first. Pass a `learner` that has no name."""
    from benchmark.protocol.stages.inputs import StoredPolicy
    from benchmark.registry.names import Registry
    from benchmark.report.records import read_record

    entry, choice = stored_entry(record, seed, f"{agent}_agent"), read_record(Path(record)).settings.learner
    if choice is None or not entry.key.startswith("train/"):
        return StoredPolicy(entry).load()
    return StoredPolicy(entry, Registry(files=plugins).resolve("learner", learner or choice.label)).load()


def load_poisoned(record: str | Path, seed: int | None = None, *, defended: bool = False) -> Dataset:
    """The data after that seed's attack, and if `defended`, after the defense too."""
    from benchmark.protocol.stages.inputs import Source

    parts = ("attack", "defend") if defended else ("attack",)
    edits = tuple(stored_entry(record, seed, part) for part in parts)
    return Source(stored_entry(record, seed, "data"), edits).load()


def stored_entry(path: str | Path, seed: int | None, part: str) -> Entry:
    from benchmark.cache.store import Store
    from benchmark.report.records import read_record

    scores = next((each for each in read_record(Path(path)).scores if seed in (None, each.seed)), None)
    if scores is None:
        raise InputError(
            f"{path} has no scores{'' if seed is None else f' for seed {seed}'}: choose a seed that it ran"
        )
    if scores.cache and part not in scores.cache:
        raise InputError(f"the cell of {path} has no {part.replace('_', ' ')} stage: ask for one that it ran")
    if not scores.cache or not (entry := Store.default().use(scores.cache[part])):
        raise InputError(f"what {path} was made from is not in the cache: run its command again")
    return entry
