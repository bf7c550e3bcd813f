"""Whether a run trains on a GPU, found without loading a learning library."""

import logging
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from benchmark.contracts.context import Profile
from benchmark.contracts.learner import Learner
from benchmark.errors import InputError, unknown

DEVICES = ("cpu", "cuda")

log = logging.getLogger("benchmark")


@dataclass(frozen=True)
class Gpu:
    """It is `required` if the user asked for it. Otherwise a learner that fails its check there trains on the CPU."""

    name: str
    memory: int
    driver: str = ""
    required: bool = False
    _refused: set[str] = field(default_factory=set)

    def refuse(self, learner: str, fault: str) -> None:
        if self.required:
            raise InputError(f"cannot train on {self.name} ({fault}): use --device cpu")
        if learner not in self._refused:
            self._refused.add(learner)
            log.warning("%s trains on the CPU, not on %s: %s", learner, self.name, fault)


CLUSTER_GPU = Gpu("a cluster's GPU", 16 * 10**9, required=True)  # a login node cannot ask the nodes what they have


def find_gpu() -> Gpu | None:
    """The one that CUDA calls number 0."""
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0].strip()
    if first in ("", "-1"):
        return None
    query = [
        "nvidia-smi",
        f"--id={first}",
        "--query-gpu=name,memory.total,driver_version",
        "--format=csv,noheader,nounits",
    ]
    try:
        answer = subprocess.run(query, capture_output=True, check=True, text=True, timeout=30).stdout
        name, mebibytes, driver = map(str.strip, answer.rsplit(",", 2))
        return Gpu(name, int(mebibytes) * 2**20, driver)
    except OSError, subprocess.SubprocessError, ValueError:
        return None


def choose_gpu(device: str | None, gpu: Gpu | None, profile: Profile, learners: Iterable[Learner]) -> Gpu | None:
    """With no `device`, it is the one that there is, except under smoke, which is over before a GPU has started."""
    if device is None:
        return None if profile.name == "smoke" else gpu
    if device.lower() not in DEVICES:
        raise unknown("device", device, DEVICES)
    if device.lower() == "cpu":
        return None
    if gpu is None:
        raise InputError("--device cuda found no GPU: check nvidia-smi, give Slurm gpus=1, or use --device cpu")
    if (widths := [learner.stack_width(profile, gpu.memory) for learner in learners]) and not any(widths):
        raise InputError(
            "none of these learners can train on a GPU: install a CUDA build of torch, or use --device cpu"
        )
    return replace(gpu, required=True)
