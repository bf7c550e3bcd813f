"""One dataset in this process, for the commands that score no policy. Only generated data and agents use the cache."""

import sys
from collections.abc import Coroutine, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmark.cache.fingerprint import Fingerprints
from benchmark.contracts.attack import Attack, AttackContext
from benchmark.contracts.component import Component
from benchmark.contracts.context import Context
from benchmark.contracts.defense import Deployment
from benchmark.errors import InputError, whole_number
from benchmark.execute.job import stream
from benchmark.execute.local import LocalExecutor
from benchmark.execute.waves import JobFailed, in_waves, results
from benchmark.model.dataset import Dataset
from benchmark.model.log import EnvironmentId, Log
from benchmark.model.payload import Payload
from benchmark.model.policy import Policy
from benchmark.model.threat import Audit, Threat
from benchmark.plan.crossing import share
from benchmark.plan.plan import MOST_SEED, choose_profile, job_maker
from benchmark.plan.tasks import check_scorable, open_task
from benchmark.protocol.cell import choose_threat, warn_of_unused
from benchmark.protocol.setup import set_up
from benchmark.protocol.stages.attack import craft
from benchmark.protocol.stages.examine import in_service
from benchmark.protocol.stages.inputs import Source, StoredPolicy
from benchmark.registry.names import Named, Registry
from benchmark.registry.parameters import parameters, parts


class Session:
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
        self._job = job_maker(self.task, self.profile, Fingerprints())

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
        data = self._run(set_up(self.task, [], self._job)).data
        environment = EnvironmentId(name) if (name := data.facts["environment"]) else None
        return Log(Dataset.load(data.folder), True, environment, self.task.component.reference_scores())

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
            surrogates = self._run(self._surrogates(learners, rows))
        rng = stream(self.seed * component.seeded, "attack")
        context = AttackContext(rng=rng, profile=self.profile, threat=threat, surrogates=surrogates)
        with TemporaryDirectory() as folder:
            return *craft(component, self.task.component, data, rows, context, Path(folder)), threat

    def deployment(self, learner: object) -> Deployment | None:
        """An agent of that learner, trained on the data. With none, the task's optimal policy if that is known."""
        task, evaluator = self.task.component, self.task.component.evaluator()
        if learner is not None:
            check_scorable(self.opened)
        policy = (
            evaluator.optimal_policy()
            if learner is None
            else self._run(self._agent(self.accepting("learner", learner)))
        )
        return in_service(task, evaluator, policy, stream(self.seed, "examine")) if policy else None

    async def _surrogates(self, learners: Mapping[str, Named[Any]], rows: range | None) -> dict[str, Policy]:
        setup = await set_up(self.task, list(learners.values()), self._job)
        trained = await setup.surrogates(learners, {self.seed: Source(setup.data, rows=rows)})
        return {name: agent.load() for name, agent in trained[self.seed].items()}

    async def _agent(self, learner: Named[Any]) -> Policy:
        setup = await set_up(self.task, [learner], self._job)
        trained = await results({learner: setup.training(learner, self.seed, Source(setup.data))})
        return StoredPolicy(trained[learner], learner).load()

    def _run[T](self, work: Coroutine[Any, Any, T]) -> T:
        try:
            with LocalExecutor(None, None) as executor:
                return in_waves([work], executor.map)[0]
        except JobFailed as error:
            raise InputError(str(error)) from None
