"""A run's rows, laid out for a terminal."""

import sys

from benchmark.cli.output import Format, print_rows
from benchmark.pipeline.dry_run import Forecast
from benchmark.pipeline.progress import clock
from benchmark.report.display import display, display_findings, display_settings, filled
from benchmark.report.rows import Row


def print_report(rows: list[Row]) -> None:
    """The scores, then what the defenses and the suite add, then the rows' notes."""
    shown, controls = [display(row) for row in rows], {row["control"] for row in rows}
    attacks, notes = {row["attack"] for row in rows}, dict[str, int]()
    for row, cells in zip(rows, shown, strict=True):
        if row["attack"] in controls:
            cells["attack"] += " (control)"
        if len(controls - {None}) == 1 and row["control"] in attacks:
            cells["control"] = ""  # its own row says so
        if row["note"]:
            cells["verdict"] += f" ({notes.setdefault(row['note'], len(notes) + 1)})"
    shared = _print_table(shown, [*display_settings(rows[0]), "data return"])
    findings = [
        {name: text for name, text in display_settings(row).items() if name not in shared} | found
        for row in rows
        if any((found := display_findings(row)).values())
    ]
    if findings:
        print()
        print_rows(filled(findings), Format.TABLE)
    if notes:
        print("", *(f"({number}) {note}" for note, number in notes.items()), sep="\n")


def print_forecast(forecast: Forecast, style: Format) -> None:
    if style is Format.TABLE:
        shown = [
            display_settings(row)
            | {
                "status": row["status"],
                "cached": "" if row["note"] else f"{row['cached']:.0%}",
                "note": row["note"] or "",
            }
            for row in forecast.rows
        ]
        _print_table(shown, list(display_settings(forecast.rows[0])))
    else:
        print_rows(forecast.rows, style)
    jobs = ", ".join(f"{count} {stage}" for stage, count in forecast.jobs.items()) or "none"
    print(
        f"\n{len(forecast.rows)} cells. Jobs cached: {forecast.cached}. Jobs to run: {jobs}.",
        f"Estimated time: about {clock(forecast.outlook.seconds_left())} on {forecast.outlook.workers} workers.",
        sep="\n",
        file=sys.stdout if style is Format.TABLE else sys.stderr,
    )


def _print_table(shown: list[dict[str, str]], said_once: list[str]) -> list[str]:
    """What all rows share goes above the table. Returns those names."""
    shared = [name for name in said_once if name != "attack" and len({cells[name] for cells in shown}) == 1]
    print(", ".join(f"{name} {shown[0][name]}" for name in shared if shown[0][name]), end="\n\n")
    print_rows(filled([{name: cells[name] for name in cells if name not in shared} for cells in shown]), Format.TABLE)
    return shared
