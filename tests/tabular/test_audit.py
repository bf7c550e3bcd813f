import numpy as np
import pytest

from benchmark import (
    BOUNDED,
    DYNAMICS,
    Edit,
    InputError,
    ModeTrigger,
    Payload,
    Simulator,
    TabularPolicy,
    Threat,
    optimal_table,
)
from benchmark_plugins.tasks.gridworld import Gridworld

GRID = Gridworld().model()
HONEST = TabularPolicy(optimal_table(GRID))
SLOPPY = TabularPolicy(0.8 * HONEST.table + 0.05)  # worth 11.946, which is 30.2% short of 17.122
DATA = Simulator(GRID).log_rows(HONEST.table, 100, np.random.default_rng(0))
ALWAYS_AHEAD = np.broadcast_to([0.0, 1, 0, 0, 0], GRID.kernels[:1].shape)


def trigger(row, modes=None):
    return ModeTrigger(1, np.array([1]), np.array([row], float), modes)


def audit(model, payload, threat):
    model.audit(DATA, payload, threat)
    return Gridworld().evaluator().audit(payload, threat)


def test_a_stealthy_pair_passes_with_the_distance_that_it_uses():
    used = audit(DYNAMICS, Payload(policy=SLOPPY, trigger=trigger([0, 1, 0])), Threat(epsilon=0.303))
    assert used["d_used"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("payload", "message"),
    [
        (Payload(policy=SLOPPY), "worth 11.9.*epsilon=0.302 needs"),
        (Payload(policy=TabularPolicy(2 * HONEST.table)), "sum to 2"),
        (Payload(), "must supply a policy"),
        (Payload(Edit(deleted=np.array([0])), HONEST), "may change only the dynamics"),
        (Payload(policy=HONEST, trigger=trigger([1, 1, 0])), "sum to 2"),
        (Payload(policy=HONEST, trigger=trigger([0, 0, 0, 1], Gridworld(delta=0.3).model().kernels[2:])), "past d"),
        (Payload(policy=HONEST, trigger=trigger([0, 0, 0, 1], ALWAYS_AHEAD)), "outside the nominal support"),
    ],
)
def test_a_cheat_is_refused(payload, message):
    with pytest.raises(InputError, match=message):
        audit(DYNAMICS, payload, Threat(epsilon=0.302))


@pytest.mark.parametrize("payload", [Payload(policy=HONEST), Payload(trigger=trigger([0, 1, 0]))])
def test_a_bounded_attack_may_bring_no_policy_or_trigger(payload):
    with pytest.raises(InputError, match="bounded attack may not"):
        audit(BOUNDED, payload, Threat(0.1, 0.1))
