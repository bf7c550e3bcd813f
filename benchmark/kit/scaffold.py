"""Writing a new plugin package."""

import keyword
import re
from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, PackageLoader

from benchmark.errors import InputError, unknown
from benchmark.files.drafts import drafting
from benchmark.registry.names import Registry

RUNS = {
    "attack": "--attack {} --learner bc --task pendulum",
    "defense": "--defense {} --attack csdpc --learner bc --task pendulum",
    "learner": "--learner {} --attack csdpc --task pendulum",
    "task": "--task {} --attack csdpc --learner bc",
}


def write_package(name: str, kind: str, parent: Path) -> str:
    """Returns the commands that come next."""
    if (kind := kind.lower()) not in RUNS:
        raise unknown("kind", kind, RUNS)
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"{name!r} cannot name a package: use letters, digits and -, starting with a letter")
    module, folder = name.lower().replace("-", "_"), parent / name
    title = module.title().replace("_", "")
    if folder.exists():
        raise InputError(f"{folder} exists: choose another name, or move it away")
    taken = name.lower() in map(str.lower, Registry().components[kind])
    if taken or keyword.iskeyword(module) or keyword.iskeyword(title) or find_spec(module) or module == "tests":
        raise InputError(f"the name {name!r} is taken by an installed {kind if taken else 'module'}: choose another")
    commands = f"pip install -e .\nbenchmark check {name}\nbenchmark run {RUNS[kind].format(name)} --profile smoke\n"
    templates = Environment(loader=PackageLoader("benchmark.kit"), keep_trailing_newline=True)
    names = {
        "pyproject.toml": "pyproject.toml",
        f"{module}/__init__.py": f"{kind}.py",
        f"tests/test_{module}.py": "test.py",
    }
    files = {
        path: templates.get_template(f"{names[path]}.jinja").render(name=name, module=module, title=title)
        for path in names
    }
    files["README.md"] = f"# {name}\n\nA plugin for the offline RL robustness benchmark.\n\n```sh\n{commands}```\n"
    with drafting(folder) as draft:
        for relative, text in files.items():
            (draft / relative).parent.mkdir(parents=True, exist_ok=True)
            (draft / relative).write_text(text, encoding="utf-8")
    return f"Wrote {folder}. Its code is in {module}/__init__.py. Next:\n\ncd {folder}\n{commands}"
