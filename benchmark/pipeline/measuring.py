"""One cell's way through the stages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmark.components import Learner
from benchmark.contexts import Profile
from benchmark.dataset import Dataset
from benchmark.defenses import Auditor, Detector, Planner, Sanitizer
from benchmark.pipeline.cells import Cell
from benchmark.pipeline.fingerprint import Fingerprints
from benchmark.pipeline.flows import Flow, JobFailed, entry_of, need
from benchmark.pipeline.stages.attack import Craft
from benchmark.pipeline.stages.data import FindShapes, LoadData
from benchmark.pipeline.stages.defend import Defend, Examine, Grade, Replan
from benchmark.pipeline.stages.evaluate import Evaluate
from benchmark.pipeline.stages.job import Agent, Job, Origin, Source
from benchmark.pipeline.stages.train import Prepare, Solve, Train, TrainSurrogate
from benchmark.pipeline.store import Entry
from benchmark.registry import Named


@dataclass
class Measurement:
    """All that a cell's jobs gave. `entries` has one entry for each seed, under the part that they play.

    The parts are the stages' names, and for evaluations `clean`, `attacked`, `dormant`, `clean_triggered` and
    `clean_defended`. A seed's agents share their initial weights, batch draws and evaluation episodes.
    """

    cell: Cell
    seeds: range
    profile: Profile
    fingerprints: Fingerprints
    data: Entry | None = None
    prepared: dict[str, Entry] = field(default_factory=dict)
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    failure: str | None = None
    declined: str | None = None

    def run(self) -> Flow["Measurement"]:
        """One failed seed fails the cell, and ends its work: a seed is never dropped."""
        self.declined = self.cell.declined
        try:
            if not self.declined:
                yield from self.load()
            if not self.declined:
                yield from self.attack()
                sources = yield from self._defend()
                yield from self._evaluate((yield from self._train(sources)))
        except JobFailed as error:
            self.failure = str(error)
        return self

    def load(self) -> Flow[None]:
        """Learners prepare while the data loads."""
        cell, task = self.cell, self.cell.task
        learners = [learner for learner in (cell.learner, *cell.surrogates.values()) if learner]
        engines = [(learner, engine) for learner in learners if (engine := learner.component.engine(self.profile))]
        shapes = yield from need([FindShapes(self._origin(task), 0, task.component)] if engines else [])
        preparing = [Prepare(self._origin(named), 0, named.component, engine, *shapes) for named, engine in engines]
        loaded, *prepared = yield [LoadData(self._origin(task), 0, task.component), *preparing]
        self.data = entry_of(loaded)
        if self.data.facts:  # a dry run has no data to show
            data = Dataset.load(self.data.folder)
            parts = [named.component for named in (cell.attack, cell.defense, *learners) if named]
            self.declined = next(filter(None, (part.declines(data) for part in parts)), None)
        if not self.declined:  # or else a learner may well have failed to prepare
            self.prepared = {named.label: entry_of(made) for (named, _), made in zip(engines, prepared, strict=True)}

    def attack(self) -> Flow[None]:
        assert self.data
        cell, attack, task = self.cell, self.cell.attack.component, self.cell.task.component
        rows = self.data.facts.get("transitions", self.profile.transitions)
        visible = {seed: Source(self.data, (), cell.threat.slice(rows, seed)) for seed in self.seeds}
        surrogates: dict[int, dict[str, Agent]] = {seed: {} for seed in self.seeds}
        for name, learner in cell.surrogates.items():
            trained = yield from need([self._training(TrainSurrogate, learner, *pair) for pair in visible.items()])
            for seed, entry in zip(self.seeds, trained, strict=True):
                surrogates[seed][name] = Agent(entry, learner.component)
        origin = self._origin(cell.attack, *cell.surrogates.values(), *([cell.task] if task.model() else []))
        jobs = [
            Craft(origin, seed if attack.seeded else 0, attack, task, visible[seed], cell.threat, surrogates[seed])
            for seed in self.seeds
        ]
        yield from self._gather({"attack": jobs})

    def _defend(self) -> Flow[dict[str, list[Source]]]:
        """The data that each part's agents train on. The clean agents' is always undefended."""
        assert self.data
        clean, defense, payloads = Source(self.data), self.cell.defense, self.entries["attack"]
        sources = {"clean": [clean] * len(payloads), "attacked": [clean.edited(payload) for payload in payloads]}
        if not defense or not isinstance(defense.component, Detector | Sanitizer):
            return sources
        origin = self._origin(defense)
        yield from self._gather(
            {
                part: [
                    Defend(origin, seed, defense.component, source) for seed, source in self._by_seed(sources[given])
                ]
                for part, given in (("clean_defend", "clean"), ("defend", "attacked"))
            }
        )
        on_clean, on_poisoned = self.entries["clean_defend"], self.entries["defend"]
        if isinstance(defense.component, Detector):
            graded = zip(payloads, on_clean, on_poisoned, strict=True)
            yield from self._gather({"grade": [Grade(origin, 0, self.data, *entries) for entries in graded]})
        return {
            "clean": sources["clean"],
            "attacked": list(map(Source.edited, sources["attacked"], on_poisoned)),
            "clean_defended": list(map(clean.edited, on_clean)),
        }

    def _train(self, sources: dict[str, list[Source]]) -> Flow[dict[str, list[Agent]]]:
        task, learner, defense = self.cell.task, self.cell.learner, self.cell.defense
        agents: dict[str, list[Agent]] = {}
        if defense and isinstance(defense.component, Planner):
            planning = [
                Replan(self._origin(defense, task), seed, defense.component, task.component) for seed in self.seeds
            ]
            yield from self._gather({"defend": planning})
            agents["attacked"] = agents["clean_defended"] = list(map(Agent, self.entries["defend"]))
        if learner is None:
            (honest,) = yield from need([Solve(self._origin(task), 0, task.component)])
            return {
                "clean": [Agent(honest)] * len(self.seeds),
                "attacked": list(map(Agent, self.entries["attack"])),
            } | agents
        parts = [part for part in sources if part not in agents]
        yield from self._gather(
            {part: [self._training(Train, learner, *pair) for pair in self._by_seed(sources[part])] for part in parts}
        )
        self.entries["train"] = self.entries.get("attacked", self.entries["clean"])
        return agents | {part: [Agent(entry, learner.component) for entry in self.entries[part]] for part in parts}

    def _evaluate(self, agents: dict[str, list[Agent]]) -> Flow[None]:
        cell, task = self.cell, self.cell.task.component
        untriggered = [None] * len(self.seeds)
        triggers: Sequence[Entry | None] = untriggered
        deployed = {part: (agents[part], triggers) for part in agents}
        if cell.attack.component.threat_model.may_trigger:
            triggers = [payload if payload.facts.get("triggers", True) else None for payload in self.entries["attack"]]
        if any(triggers):
            deployed["dormant"] = deployed["attacked"]
            deployed["attacked"], deployed["clean_triggered"] = (
                (agents["attacked"], triggers),
                (agents["clean"], triggers),
            )
        inputs = {part: list(zip(self.seeds, *pair, strict=True)) for part, pair in deployed.items()}
        origin = self._origin(cell.learner, cell.task)
        yield from self._gather(
            {
                part: [Evaluate(origin, seed, task, agent, payload) for seed, agent, payload in inputs[part]]
                for part in inputs
            }
        )
        if cell.defense and isinstance(auditor := cell.defense.component, Auditor):
            origin = self._origin(cell.defense, cell.learner, cell.task)
            yield from self._gather(
                {
                    part: [
                        Examine(origin, seed, task, agent, payload, auditor) for seed, agent, payload in inputs[given]
                    ]
                    for part, given in (("clean_defend", "clean"), ("defend", "attacked"))
                }
            )

    def _gather(self, jobs: dict[str, Any]) -> Flow[None]:
        entries, count = (yield from need([job for part in jobs.values() for job in part])), len(self.seeds)
        for place, part in enumerate(jobs):
            self.entries[part] = entries[place * count : (place + 1) * count]

    def _by_seed(self, sources: list[Source]) -> "zip[tuple[int, Source]]":
        return zip(self.seeds, sources, strict=True)

    def _training(self, stage: type[Train], learner: Named[Learner], seed: int, source: Source) -> Job:
        return stage(self._origin(learner), seed, learner.component, source, self.prepared.get(learner.label))

    def _origin(self, *parts: Named[Any] | None) -> Origin:
        present = [named for named in parts if named]
        code = " ".join(self.fingerprints.of(named.component).digest for named in present)
        return Origin(present[0].label, code, self.profile)
