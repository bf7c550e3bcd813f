from dataclasses import dataclass

import benchmark


@dataclass(frozen=True)
class Template(benchmark.Attack):
    """Shrink the observations of random rows."""

    share: float = 0.9

    def craft(self, data: benchmark.Dataset, context: benchmark.AttackContext) -> benchmark.Payload:
        rows = context.rng.choice(len(data), context.threat.row_budget(data), replace=False)
        observations = data.observations_at(rows) * (1 - self.share * context.threat.magnitude)
        return benchmark.Payload(benchmark.Edit(rows, observations=observations))


@benchmark.hookimpl
def benchmark_attacks() -> dict[str, benchmark.Attack]:
    return {"template": Template()}
