"""No attack at all, for measuring learners, tasks and defenses on clean data."""

from dataclasses import dataclass

from benchmark import UNATTACKED, Attack, AttackContext, Dataset, Payload


@dataclass(frozen=True)
class NoAttack(Attack):
    """Change nothing, and give the clean scores alone."""

    threat_model = UNATTACKED
    seeded = False

    def craft(self, data: Dataset, context: AttackContext) -> Payload:
        return Payload()
