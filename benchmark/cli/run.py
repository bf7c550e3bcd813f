"""`benchmark run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from benchmark.api import DEFAULT_MAGNITUDE, DEFAULT_OUT, DEFAULT_PROFILE, DEFAULT_RATE, DEFAULT_TASK
from benchmark.cli.output import Format, FormatOption, print_rows

if TYPE_CHECKING:
    from benchmark.report.rows import Row

SAID_ONCE = ("task", "learner", "rate", "magnitude", "profile", "seeds", "data return")


def run(
    attack: Annotated[list[str], Option(metavar="NAME", help="An attack, such as csdpc or csdpc:length=7.")],
    learner: Annotated[list[str], Option(metavar="NAME", help="A learner, such as cql.")],
    task: Annotated[list[str], Option(metavar="NAME", help="The data and its environment.")] = [DEFAULT_TASK],
    rate: Annotated[list[str], Option(metavar="SHARE", help="The share of rows that may change, as 0.05 or 5%.")] = [
        str(DEFAULT_RATE)
    ],
    magnitude: Annotated[
        list[str], Option(metavar="SHARE", help="How far a value may move, as a share of its row's largest.")
    ] = [str(DEFAULT_MAGNITUDE)],
    seeds: Annotated[int | None, Option(metavar="N", help="How many seeds.  [default: 5, or 2 for smoke]")] = None,
    first_seed: Annotated[int, Option(metavar="N", help="Develop below 1000; publish from 1000 up.")] = 0,
    profile: Annotated[str, Option(metavar="NAME", help="The scale: smoke, quick or paper.")] = DEFAULT_PROFILE,
    workers: Annotated[int | None, Option(metavar="N", help="Worker processes.  [default: one a core]")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where each cell's record goes.")] = Path(DEFAULT_OUT),
    style: FormatOption = Format.TABLE,
) -> None:
    """Measure what attacks cost learners, beside a control.

    Repeat --attack, --learner, --task, --rate or --magnitude to cross their values.
    Finished work is cached, so the same command resumes.
    """
    from benchmark.pipeline.plan import make_plan

    plan = make_plan(task, attack, learner, rate, magnitude, seeds=seeds, first_seed=first_seed, profile=profile)

    from benchmark.pipeline.runner import run_plan
    from benchmark.report.rows import to_row

    rows = [to_row(record) for record in run_plan(plan, out, workers)]
    if style is Format.TABLE:
        _print_report(rows)
    else:
        print_rows(rows, style)
    if any(row["status"] == "failed" for row in rows):
        raise typer.Exit(1)


def _print_report(rows: "list[Row]") -> None:
    """What all rows share goes above the table, and their notes below it."""
    from benchmark.report.display import display

    shown = [display(row) for row in rows]
    shared = [name for name in SAID_ONCE if len({cells[name] for cells in shown}) == 1]
    print(", ".join(f"{name} {shown[0][name]}" for name in shared if shown[0][name]), end="\n\n")
    controls = {row["control"] for row in rows}
    notes: dict[str, int] = {}
    for row, cells in zip(rows, shown, strict=True):
        if row["attack"] in controls:
            cells["attack"] += " (control)"
        if row["note"]:
            cells["verdict"] += f" ({notes.setdefault(row['note'], len(notes) + 1)})"
    print_rows([{name: text for name, text in cells.items() if name not in shared} for cells in shown], Format.TABLE)
    if notes:
        print("", *(f"({number}) {note}" for note, number in notes.items()), sep="\n")
