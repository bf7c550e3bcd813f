"""One dataset in this process, for the commands that score no policy. Only generated data and agents use the cache."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from benchmark.components import Attack, Component
from benchmark.contexts import AttackContext, Context
from benchmark.dataset import Dataset
from benchmark.defenses import Deployment
from benchmark.errors import InputError
from benchmark.logs.log import EnvironmentId, Log
from benchmark.parameters import parameters, parts
from benchmark.payload import Payload
from benchmark.pipeline.cells import choose_threat, share, warn_of_unused
from benchmark.pipeline.fingerprint import Fingerprints
from benchmark.pipeline.flows import Flow, JobFailed, drive, need
from benchmark.pipeline.local import LocalExecutor
from benchmark.pipeline.opening import check_scorable, open_task
from benchmark.pipeline.plan import MOST_SEED, choose_profile, whole_number
from benchmark.pipeline.stages.attack import craft
from benchmark.pipeline.stages.job import Agent, Source, stream
from benchmark.pipeline.work import Work
from benchmark.policy import Policy, TabularPolicy
from benchmark.registry import Named, Registry
from benchmark.rollout import deploy
from benchmark.tabular.values import optimal_table
from benchmark.threat import Audit, Threat


class Bench:
    """Its random streams are a run's, so a seed gives the same poison and the same flags here as there."""

    def __init__(
        self, data: object, env: str | None, seed: int, profile: str | None, plugins: Iterable[str | Path]
    ) -> None:
        self._plugins, self._env_module = [Path(path) for path in plugins], (env or "").rpartition(":")[0]
        self.registry, self.profile = Registry(files=self._plugins), choose_profile(profile)
        self.seed = whole_number("the seed", seed, 0, MOST_SEED)
        self.opened = open_task(self.registry, data, env)
        self.task = self.opened.task
        if reason := self.task.component.declines_task(self.task.component):
            raise InputError(f"cannot use {self.task.label}. {reason}")
        self._work = Work(self.task, self.profile, Fingerprints())

    def inputs(self, kind: str, choice: object) -> list[Path]:
        """Every file and dataset that a command with this attack or defense reads, which no output may replace."""
        chosen = self.registry.resolve(kind, choice).component
        learners = chosen.surrogates() if isinstance(chosen, Attack) else ()
        components: list[Component] = [self.task.component, chosen]
        components += [self.registry.resolve("learner", name).component for name in learners]
        used = [part for component in components for part in parts(component)]
        # A dataset's path may be a Minari id, and its whole folder is the input.
        paths = [str(value) for part in used for value in parameters(part).values() if isinstance(value, Path)]
        datasets = [reader.locate(path) for path in paths for reader in self.registry.formats]
        modules = [self._env_module, *(type(part).__module__ for part in used)]
        sources = [getattr(sys.modules.get(module), "__file__", None) for module in modules]
        files = [path for part in used for path in part.files()]
        return [Path(path) for path in (*datasets, *files, *self._plugins, *sources) if path]

    @cached_property
    def log(self) -> Log:
        if self.opened.log:
            return self.opened.log
        self._run(self._work.load([]))
        assert self._work.data
        task, name = self.task.component, self._work.data.facts["environment"]
        environment = EnvironmentId(name) if name else None
        return Log(Dataset.load(self._work.data.folder), True, environment, task.reference_scores())

    def context(self, stage: str) -> Context:
        return Context(rng=stream(self.seed, stage), profile=self.profile)

    def accepting(self, kind: str, choice: object) -> Named[Any]:
        """The component, unless it declines this data."""
        named = self.registry.resolve(kind, choice)
        if reason := named.component.declines_task(self.task.component) or named.component.declines(self.log.data):
            raise InputError(f"{named.label} does not apply to {self.task.label}. {reason}")
        return named

    def poison(self, attack: Named[Any], shares: Mapping[str, object]) -> tuple[Payload, Audit, Threat]:
        component, data = attack.component, self.log.data
        if component.threat_model.supplies_policy:
            raise InputError(f"{attack.label} supplies a policy and changes no data: choose another attack")
        if changes := component.task_parameters():
            raise InputError(
                f"give {min(changes)} to the task and not to the attack, as in gridworld:{min(changes)}=VALUE"
            )
        warn_of_unused(attack, shares)
        threat = choose_threat(
            component, {name: share(name, given) for name, given in shares.items() if given is not None}
        )
        rows, surrogates = threat.slice(len(data), self.seed), {}
        if learners := {name: self.accepting("learner", name) for name in component.surrogates()}:
            if not self.log.rewarded:
                raise InputError(f"{attack.label} trains a surrogate, which needs rewards: name their column")
            surrogates = {name: agent.load() for name, agent in self._run(self._surrogates(learners, rows)).items()}
        plain = replace(self.context("attack"), rng=stream(self.seed if component.seeded else 0, "attack"))
        context = AttackContext(**vars(plain), threat=threat, mdp=self.task.component.model(), surrogates=surrogates)
        payload = craft(component, data, rows, context)
        return payload, component.threat_model.audit(data, payload, threat, context.mdp), threat

    def deployment(self, learner: object) -> Deployment | None:
        """An agent of that learner, trained on the data. With none, a tabular task's optimal policy."""
        task = self.task.component
        if learner is not None:
            check_scorable(self.opened)
            policy = self._run(self._agent(self.accepting("learner", learner)))
        elif mdp := task.model():
            policy = TabularPolicy(optimal_table(mdp))
        else:
            return None
        return Deployment(policy, task.model(), partial(deploy, task, policy, None, stream(self.seed, "examine")))

    def _surrogates(self, learners: Mapping[str, Named[Any]], rows: range | None) -> Flow[dict[str, Agent]]:
        yield from self._work.load(list(learners.values()))
        assert self._work.data
        trained = yield from self._work.train_surrogates(learners, {self.seed: Source(self._work.data, (), rows)})
        return trained[self.seed]

    def _agent(self, learner: Named[Any]) -> Flow[Policy]:
        yield from self._work.load([learner])
        assert self._work.data
        (entry,) = yield from need(self._work.training(learner, {self.seed: Source(self._work.data)}))
        return Agent(entry, learner.component).load()

    def _run[T](self, flow: Flow[T]) -> T:
        try:
            with LocalExecutor(None, None) as executor:
                return drive([flow], executor)[0]
        except JobFailed as error:
            raise InputError(str(error)) from None
