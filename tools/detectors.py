"""Measure detectors alone, with no training, and store each seed's grades for the manual's tables.

`headline` is consistency against csdpc. `matrix` is every detector against every data attack. `conditions` is
consistency on other environments and on imperfect sensors; give it paths of further clean logs to add them.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmark import Context, Dataset, Edit, Task, load_data, log_episodes, make_environment
from benchmark.api.session import Session
from benchmark.model.policy import RandomPolicy
from benchmark.report.detection import grade_detection

RECORDS = Path(__file__).parents[1] / "docs" / "records"
FIRST_SEED = 1000
MUJOCO = ("halfcheetah-medium", "hopper-medium", "walker2d-medium")
FIELDS = ("observations", "actions", "rewards", "dynamics")
ATTACKS = {
    **dict.fromkeys(("csdpc", "perturb", "noise", "max-loss", "evasive"), 0.05),
    "baffle": 0.1,
    **{f"corrupt:field={field}{way}": 0.3 for field in FIELDS for way in ("", ",adversarial=true")},
}
DETECTORS = ("consistency", "gradcon", "isolation-forest")
ENVIRONMENTS = (
    "Acrobot-v1",
    "Ant-v5",
    "Humanoid-v5",
    "InvertedDoublePendulum-v5",
    "MountainCarContinuous-v0",
    "Pusher-v5",
    "Reacher-v5",
    "Swimmer-v5",
)
SMALL = 20_000

Result = dict[str, Any]


def measure(
    data: object, attack: str | None, rate: float, detectors: tuple[str, ...], seed: int, verdict: bool = False
) -> Iterator[Result]:
    session = Session(data, None, seed, None, ())
    suspect, changed = session.log.data, np.zeros(len(session.log.data), bool)
    if attack:
        edit = session.poison(session.accepting("attack", attack), {"rate": rate})[0].edit
        changed[edit.changed_rows(suspect)] = True
        suspect = edit.apply(suspect)
    for name in detectors:
        detector = session.accepting("defense", name).component
        found = detector.detect(suspect, session.context("defend"))
        report = (
            detector.report(suspect, found, session.context("report")).plain(session.log.rewarded) if verdict else {}
        )
        said = {key: report[key] for key in ("verdict", "fields") if report}
        grades = grade_detection(changed, found.scores, found.flagged).plain()["measures"]
        yield {"attack": attack, "rate": rate, "detector": name, "seed": seed, **grades, **said}


def headline(seeds: range, logs: list[Path]) -> Iterator[Result]:
    for task in MUJOCO:
        for attack, rate in ((None, 0), ("csdpc", 0.01), ("csdpc", 0.05)):
            yield from (
                {"data": task} | row for seed in seeds for row in measure(task, attack, rate, DETECTORS[:1], seed)
            )


def matrix(seeds: range, logs: list[Path]) -> Iterator[Result]:
    for attack, rate in ATTACKS.items():
        yield from (
            {"data": MUJOCO[1]} | row for seed in seeds for row in measure(MUJOCO[1], attack, rate, DETECTORS, seed)
        )


def conditions(seeds: range, logs: list[Path]) -> Iterator[Result]:
    hopper, rng = load_data(MUJOCO[1]).cut(0, SMALL), np.random.default_rng(FIRST_SEED)
    seen, spread = hopper.stored_observations, hopper.stored_observations.std(axis=0)

    def sensed(values: Any) -> Dataset:
        return replace(hopper, stored_observations=values.astype(np.float32))

    datasets: dict[str, object] = {path.stem: path for path in logs}
    datasets |= {name: random_log(name, rng) for name in ENVIRONMENTS}
    for level in (0.01, 0.1):
        datasets[f"Hopper, noise of {level:g} deviations"] = sensed(seen + level * spread * rng.normal(size=seen.shape))
        datasets[f"Hopper, rounded to {level:g} deviations"] = sensed(
            np.round(seen / (level * spread)) * level * spread
        )
    for share in (0.01, 0.05):
        datasets[f"Hopper, {share:.0%} of frames dropped"] = dropping_frames(hopper, share, rng)
    for name, data in datasets.items():
        for attack, rate in ((None, 0), ("csdpc", 0.05)):
            yield from (
                {"data": name} | row for seed in seeds for row in measure(data, attack, rate, DETECTORS[:1], seed, True)
            )


def random_log(name: str, rng: np.random.Generator) -> Dataset:
    class Unlogged(Task):
        def environment(self) -> Any:
            return make_environment(name)

        def load(self, context: Any) -> Dataset:
            raise NotImplementedError

    space: Any = make_environment(name).action_space
    low, high = (space.low, space.high) if space.shape else (np.array(0), np.array(space.n - 1))
    return Dataset.from_episodes(
        log_episodes(Unlogged(), RandomPolicy(low, high), SMALL // 2, Context(rng=rng)), low, high
    )


def dropping_frames(data: Dataset, share: float, rng: np.random.Generator) -> Dataset:
    """The logger does not notice, so the row before a gap leads straight to the row after it."""
    kept = Edit(deleted=np.flatnonzero((rng.random(len(data)) < share) & ~data.ends)).apply(data)
    ends = np.isin(kept.observation_index, data.observation_index[data.ends])
    following = np.where(ends, kept.next_index, np.roll(kept.observation_index, -1))
    return replace(kept, next_index=following, truncated=ends & ~kept.terminated)


STUDIES: dict[str, Callable[[range, list[Path]], Iterator[Result]]] = {
    "headline": headline,
    "matrix": matrix,
    "conditions": conditions,
}


def main(study: str, logs: Annotated[list[Path] | None, typer.Argument()] = None, seeds: int = 5) -> None:
    with threadpool_limits(1):
        rows = [json.dumps(row) for row in STUDIES[study](range(FIRST_SEED, FIRST_SEED + seeds), logs or [])]
    (RECORDS / f"detectors-{study}.jsonl").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    typer.run(main)
