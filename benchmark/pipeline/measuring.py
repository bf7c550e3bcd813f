"""One cell's way through the stages."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from benchmark.defenses import Auditor, Detector, Planner, Sanitizer
from benchmark.errors import NO_ENVIRONMENT
from benchmark.pipeline.cells import Cell
from benchmark.pipeline.flows import Flow, JobFailed, need
from benchmark.pipeline.stages.attack import Craft
from benchmark.pipeline.stages.defend import Defend, Examine, Grade, Replan
from benchmark.pipeline.stages.evaluate import Armed, Evaluate
from benchmark.pipeline.stages.job import Agent, Job, Source
from benchmark.pipeline.stages.train import Solve
from benchmark.pipeline.store import Entry
from benchmark.pipeline.work import Work
from benchmark.pipeline.worker import Failure

type Sources = dict[str, dict[int, Source]]

DEFENDED = {"clean_defend": "clean", "defend": "attacked"}


@dataclass(kw_only=True)
class Measurement(Work):
    """All that a cell's jobs gave. `entries` has one entry for each seed, under the part that they play.

    The scores' parts are `clean`, `attacked`, `dormant`, `clean_triggered` and `clean_defended`, and the policies' are
    such a name with `_agent`. A seed's agents share their initial weights, batch draws and evaluation episodes.
    """

    cell: Cell
    seeds: range
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    baseline: dict[str, list[Entry]] = field(default_factory=dict)  # shared by the cells of one task and learner
    failure: Failure | None = None

    def run(self) -> Flow[Measurement]:
        """One failed seed fails the cell, and ends its work: a seed is never dropped."""
        cell, self.declined = self.cell, self.cell.declined
        try:
            if not self.declined:
                learners = [named for named in (cell.learner, *cell.surrogates.values()) if named]
                yield from self.load(learners, [cell.attack, *([cell.defense] if cell.defense else [])])
            if not self.declined and self.data and self.data.facts.get("random_return", 0) is None:
                raise JobFailed(Failure(f"{self.task.label}: {NO_ENVIRONMENT}"))
            if not self.declined:
                yield from self._attack()
                sources = yield from self._defend()
                yield from self._evaluate((yield from self._train(sources)))
        except JobFailed as error:
            self.failure = error.failure
        return self

    def _attack(self) -> Flow[None]:
        assert self.data
        cell, attack, task = self.cell, self.cell.attack.component, self.task.component
        rows = self.data.facts.get("transitions", self.profile.transitions)
        visible = {seed: Source(self.data, (), cell.threat.slice(rows, seed)) for seed in self.seeds}
        surrogates = yield from self.train_surrogates(cell.surrogates, visible)
        origin = self.origin(cell.attack, *cell.surrogates.values(), cell.task if task.model() else None)
        jobs = [
            Craft(origin, seed if attack.seeded else 0, attack, task, visible[seed], cell.threat, surrogates[seed])
            for seed in self.seeds
        ]
        yield from self._gather({"attack": jobs})

    def _defend(self) -> Flow[Sources]:
        """The data that each part's agents train on. The clean agents' is always undefended."""
        assert self.data
        clean, named = dict.fromkeys(self.seeds, Source(self.data)), self.cell.defense
        sources = {"clean": clean, "attacked": self._edited(clean, "attack")}
        if not named or not isinstance(defense := named.component, Detector | Sanitizer):
            return sources
        origin = self.origin(named)
        yield from self._gather(
            {
                part: [Defend(origin, seed, defense, source) for seed, source in sources[given].items()]
                for part, given in DEFENDED.items()
            }
        )
        if isinstance(defense, Detector):
            graded = zip(*(self.entries[part] for part in ("attack", *DEFENDED)), strict=True)
            yield from self._gather({"grade": [Grade(origin, 0, self.data, *entries) for entries in graded]})
        return sources | {
            "attacked": self._edited(sources["attacked"], "defend"),
            "clean_defended": self._edited(clean, "clean_defend"),
        }

    def _train(self, sources: Sources) -> Flow[dict[str, list[Agent]]]:
        task, learner, defense = self.task, self.cell.learner, self.cell.defense
        tables = {} if learner else {"attacked": self.entries["attack"]}
        if defense and isinstance(planner := defense.component, Planner):
            origin = self.origin(defense, task)
            yield from self._gather({"defend": [Replan(origin, seed, planner, task.component) for seed in self.seeds]})
            tables = dict.fromkeys(("attacked", "clean_defended"), self.entries["defend"])
        if not learner:
            tables["clean"] = (yield from need([Solve(self.origin(task), 0, task.component)])) * len(self.seeds)
        self.entries |= {f"{part}_agent": entries for part, entries in tables.items()}
        agents = {part: list(map(Agent, entries)) for part, entries in tables.items()}
        if learner:
            parts = [part for part in sources if part not in tables]
            yield from self._gather(
                {f"{part}_agent": self.training(learner, sources[part]) for part in self._unknown(parts, "_agent")}
            )
            for part in parts:
                agents[part] = [Agent(entry, learner.component) for entry in self.entries[f"{part}_agent"]]
        return agents

    def _evaluate(self, agents: dict[str, list[Agent]]) -> Flow[None]:
        cell, task = self.cell, self.task.component
        triggers: Sequence[Armed | None] = [None] * len(self.seeds)
        deployed = {part: (agents[part], triggers) for part in agents}
        if cell.attack.component.threat_model.may_trigger:
            attack, code = cell.attack.component, self.origin(cell.attack).code
            facts = self.data.facts if self.data else {}
            usual_length = facts.get("transitions", 1) / facts.get("episodes", 1)
            triggers = [
                Armed(each, attack, code, cell.threat, usual_length) if each.facts.get("triggers", True) else None
                for each in self.entries["attack"]
            ]
        if any(triggers):
            deployed["dormant"] = deployed["attacked"]
            deployed |= {"attacked": (agents["attacked"], triggers), "clean_triggered": (agents["clean"], triggers)}
        runs = {part: list(zip(self.seeds, *pair, strict=True)) for part, pair in deployed.items()}
        origin = self.origin(cell.learner, cell.task)
        yield from self._gather(
            {
                part: [Evaluate(origin, seed, task, agent, trigger) for seed, agent, trigger in runs[part]]
                for part in self._unknown(runs)
            }
        )
        if cell.defense and isinstance(auditor := cell.defense.component, Auditor):
            origin = self.origin(cell.defense, cell.learner, cell.task)
            yield from self._gather(
                {
                    part: [Examine(origin, seed, task, agent, trigger, auditor) for seed, agent, trigger in runs[given]]
                    for part, given in DEFENDED.items()
                }
            )

    def _unknown(self, parts: Iterable[str], suffix: str = "") -> list[str]:
        """The parts that an earlier cell has not already settled. Their jobs need not even be made."""
        self.entries |= self.baseline
        return [part for part in parts if part + suffix not in self.baseline]

    def _edited(self, sources: dict[int, Source], part: str) -> dict[int, Source]:
        return {seed: sources[seed].edited(edit) for seed, edit in zip(sources, self.entries[part], strict=True)}

    def _gather(self, jobs: Mapping[str, Sequence[Job]]) -> Flow[None]:
        entries, count = (yield from need([job for part in jobs.values() for job in part])), len(self.seeds)
        for place, part in enumerate(jobs):
            self.entries[part] = entries[place * count : (place + 1) * count]
            if part in ("clean", "clean_agent"):
                self.baseline[part] = self.entries[part]
