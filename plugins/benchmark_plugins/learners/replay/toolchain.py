"""Whether this machine can compile or use CUDA, found without loading torch."""

import hashlib
import logging
import os
import re
import subprocess
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

log = logging.getLogger("benchmark")


def compiler() -> str:
    return os.environ.get("CXX", "g++")


@cache
def target(command: str) -> str | None:
    """A digest of the compiler's version and this processor's instructions, or None if there is no fit compiler."""
    macros = [command, "-std=c++20", "-fopenmp", "-march=native", "-dM", "-E", "-x", "c++", os.devnull]
    try:
        listed = subprocess.run(macros, capture_output=True, check=True).stdout
    except OSError, subprocess.CalledProcessError:
        log.warning(
            "Training will be several times slower: %r is not a C++20 compiler with OpenMP. Install g++, or set CXX.",
            command,
        )
        return None
    return hashlib.sha256(b"\n".join(sorted(listed.splitlines()))).hexdigest()[:8]


def instructions() -> set[str]:
    """This processor's features, where Linux lists them."""
    with suppress(OSError):
        if listed := re.search(r"^(?:flags|Features)\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return set(listed[1].split())
    return set()


@cache
def has_cuda() -> bool:
    if cpu_only := version("torch").endswith("+cpu"):
        log.warning("There is a GPU, and this build of torch cannot use it. Install a CUDA build to train there.")
    return not cpu_only
