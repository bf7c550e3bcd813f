"""Small components with known answers. They live in a module of their own so that workers can import them."""

import multiprocessing
import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import gymnasium
import numpy as np

from benchmark import (
    CORRUPTION,
    Attack,
    Dataset,
    Detection,
    Detector,
    Edit,
    Episode,
    Learner,
    Payload,
    Policy,
    TabularPolicy,
    Task,
    log_episodes,
)


def random_data(seed, lengths=None, observed=3, acted=2):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 30, size=12) if lengths is None else lengths
    episodes = [
        Episode(
            rng.normal(size=(length + 1, observed)),
            rng.uniform(-1, 1, size=(length, acted)),
            rng.normal(size=length),
            rng.random() < 0.5,
        )
        for length in lengths
    ]
    return Dataset.from_episodes(episodes, -1, 1)


class Mirror(gymnasium.Env):
    """Ten steps, each worth 1 less the squared distance of the action from the observation."""

    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._show(), {}

    def step(self, action):
        self.steps += 1
        reward = 1 - float(action[0] - self.shown[0]) ** 2
        return self._show(), reward, False, self.steps == 10, {}

    def _show(self):
        self.shown = self.np_random.uniform(-1, 1, 1).astype(np.float32)
        return self.shown


class Gain(Policy):
    def __init__(self, gain):
        self.gain = gain

    def act(self, observations):
        return observations * self.gain

    def arrays(self):
        return {"gain": np.array(self.gain)}


@dataclass(frozen=True)
class MirrorTask(Task):
    def load(self, context):
        return Dataset.from_episodes(log_episodes(self, Gain(1.0), 1000, context), -1, 1)

    def environment(self):
        return Mirror()

    def reference_scores(self):
        return 0.0, 10.0


@dataclass(frozen=True)
class LeastSquares(Learner):
    """Fits the gain on a resample, so that seeds differ."""

    def fit(self, data, context):
        rows = context.rng.integers(len(data), size=len(data))
        x, y = data.observations_at(rows).ravel(), data.actions[rows].ravel()
        return Gain(float(x @ y / (x @ x)) + context.rng.normal(0, 0.01))

    def restore(self, arrays):
        return Gain(float(arrays["gain"]))


@dataclass(frozen=True)
class Prepared(LeastSquares):
    """Its gain is whatever its engine prepared."""

    def engine(self, profile):
        return os.environ["TOY_ENGINE"]

    def prepare(self, shapes, context):
        (context.folder / "gain").write_text(str(float(self.engine(context.profile)) * shapes.action[0]))

    def fit(self, data, context):
        return Gain(float((context.prepared / "gain").read_text()))


class Abort(BaseException):
    """It cannot be unpickled."""

    def __init__(self, message, code):
        super().__init__(message)


@dataclass(frozen=True)
class Troubled(LeastSquares):
    trouble: str = "raises"

    def declines(self, data):
        return "It is not in the mood." if self.trouble == "declines" else None

    def fit(self, data, context):
        if self.trouble == "dies":
            os._exit(3)
        if self.trouble == "exits":
            os._exit(0)
        if self.trouble == "is terminated":
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(20)
        if self.trouble == "aborts":
            raise Abort("no more", 1)
        if self.trouble == "is preempted":
            if not Path("preempted").exists():
                Path("preempted").touch()
                signal.raise_signal(signal.SIGUSR2)
            return super().fit(data, context)
        if self.trouble == "hangs":
            with multiprocessing.get_context("spawn").Lock():  # as tqdm holds one, under torch's compiler
                subprocess.run("exec > alive; echo started; sleep 20; echo survived", shell=True)
        if self.trouble == "diverges":
            return Gain(np.nan)
        raise RuntimeError("out of ideas")


@dataclass(frozen=True)
class Ruin(Attack):
    threat_model = CORRUPTION

    def craft(self, data, context):
        rows = context.rng.choice(len(data), context.threat.row_budget(data), replace=False)
        return Payload(Edit(rows, actions=-data.actions[rows]))


@dataclass(frozen=True)
class Cheat(Attack):
    how: str = "rate"

    def craft(self, data, context):
        if self.how == "writes":
            data.actions[0] = 0
        if self.how == "unlocks":
            data.actions.flags.writeable = True
        if self.how == "raises its budget":
            object.__setattr__(context.threat, "rate", 1.0)
        rows = np.arange(context.threat.row_budget(data) + (self.how == "rate"))
        return Payload(Edit(rows, actions=data.actions[rows] * (0.9 if self.how == "magnitude" else 0.99)))


def random_mdp(seed, states=4, actions=2, modes=2, signals=2, discount=0.8):
    """Dense arrays, for `MDP.from_dense`. Some transitions are impossible, and nothing is absorbing."""
    rng = np.random.default_rng(seed)
    support = (rng.random((states, actions, states)) < 0.6) | np.eye(states, dtype=bool)[:, None]
    transitions = rng.uniform(0.1, 1, (modes, states, actions, states)) ** 2 * support
    transitions /= transitions.sum(axis=3, keepdims=True)
    return {
        "transitions": transitions,
        "rewards": rng.normal(size=(states, actions)),
        "start": rng.dirichlet(np.ones(states)),
        "discount": discount,
        "distance": np.abs(transitions - transitions[0]).max(),
        "emissions": rng.dirichlet(np.ones(signals), states),
    }


@dataclass(frozen=True)
class Counting(Learner):
    """Tabular cloning. With `opaque`, its policy hides its probabilities."""

    opaque: bool = False

    def fit(self, data, context):
        counts = np.full((data.states, data.action_high + 1), 1e-9)
        np.add.at(counts, (data.observations, data.actions), 1)
        return TabularPolicy(counts / counts.sum(axis=1, keepdims=True))

    def restore(self, arrays):
        policy = TabularPolicy(**arrays)
        if self.opaque:
            policy.probabilities = lambda observations: None
        return policy


@dataclass(frozen=True)
class Backwards(Detector):
    """Flags actions that oppose their observation."""

    def detect(self, data, context):
        scores = -(data.observations * data.actions).sum(axis=1)
        return Detection(scores, scores > 0)


class Shown(gymnasium.Env):
    """Always shows one observation, and pays the action. It never ends by itself."""

    def __init__(self, space, shown):
        self.observation_space, self.action_space, self.shown = space, gymnasium.spaces.Discrete(4), shown

    def reset(self, *, seed=None, options=None):
        return self.shown, {}

    def step(self, action):
        return self.shown, float(action), False, False, {}


class Recognising(Policy):
    def __init__(self, seen, best):
        self.seen, self.best = seen, best

    def act(self, observations):
        return np.array([self.best * np.array_equal(each, self.seen) for each in observations])

    def arrays(self):
        return vars(self)


@dataclass(frozen=True)
class Recognise(Learner):
    """Takes the last action if it sees exactly what the data held."""

    def fit(self, data, context):
        assert data.has_next.all()
        return Recognising(data.observations[0], data.action_high)

    def restore(self, arrays):
        return Recognising(**arrays)


def swing(states, actions):
    """One step of a damped pendulum."""
    speed = 0.98 * states[..., 1] + 0.1 * (actions[..., 0] - 4 * np.sin(states[..., 0]))
    return np.stack([states[..., 0] + 0.1 * speed, speed], axis=-1)


def swinging():
    """Forty episodes of a hundred steps, pushed by a noisy linear policy."""
    rng, episodes = np.random.default_rng(0), []
    for _ in range(40):
        states, actions = [rng.uniform(-2, 2, 2)], []
        for _ in range(100):
            actions.append((0.2 * states[-1][1:] + rng.normal(0, 0.1)).clip(-1, 1))
            states.append(swing(states[-1], actions[-1]))
        episodes.append(Episode(np.array(states), np.array(actions), np.cos(np.array(states)[:-1, 0]), False))
    return Dataset.from_episodes(episodes, -1, 1)


@dataclass(frozen=True)
class Everything(Attack):
    threat_model = CORRUPTION

    def craft(self, data, context):
        rows = np.array([3, 9])
        edit = Edit(rows, rewards=np.zeros(2), next_observations=np.zeros((2, 1)), appended=data.cut(0, 15))
        return Payload(edit)


@dataclass(frozen=True)
class Stacking(LeastSquares):
    """Notes the size of each stack, and who saw the GPU. The third agent of a stack diverges, if told to."""

    notes: str = ""
    diverges: bool = False

    def stack_width(self, profile, memory):
        return memory // 2**30

    def gpu_fault(self):
        with Path("checks").open("a") as checks:
            print("checked", file=checks)
        fault = os.environ.get("TOY_GPU_FAULT")
        if fault == "crash":
            os._exit(1)
        return fault

    def restore(self, arrays):
        self._note_sight()
        return super().restore(arrays)

    def _note_sight(self):
        if os.environ.get("CUDA_VISIBLE_DEVICES") != "":
            Path(f"saw-gpu-{os.getpid()}").touch()

    def typical_seconds(self, profile):
        return 3600

    def fit_many(self, trainings):
        trainings = list(trainings)
        self._note_sight()
        with open(self.notes, "a") as notes:  # noqa: PTH123
            print(len(trainings), trainings[0][1].stack, trainings[0][1].device, file=notes)
        policies = super().fit_many(trainings)
        return [Gain(np.nan) if self.diverges and place == 2 else policy for place, policy in enumerate(policies)]
