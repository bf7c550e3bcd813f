"""A run's results, laid out for a terminal."""

import sys

from benchmark.cli.output import Style, print_table
from benchmark.execute.progress import clock
from benchmark.plan.dry_run import Forecast
from benchmark.report.display import display, display_findings, display_settings, filled
from benchmark.report.results import Result


def print_report(results: list[Result]) -> None:
    """The scores, then what the defenses and the suite add, then the results' notes."""
    shown, controls = [display(result) for result in results], {result["control"] for result in results}
    attacks, notes = {result["attack"] for result in results}, dict[str, int]()
    for result, cells in zip(results, shown, strict=True):
        if result["attack"] in controls:
            cells["attack"] += " (control)"
        if len(controls - {None}) == 1 and result["control"] in attacks:
            cells["control"] = ""  # its own result says so
        if result["note"]:
            cells["verdict"] += f" ({notes.setdefault(result['note'], len(notes) + 1)})"
    shared = _print_table(shown, [*display_settings(results[0]), "data return"])
    findings = [
        {name: text for name, text in display_settings(result).items() if name not in shared} | found
        for result in results
        if any((found := display_findings(result)).values())
    ]
    if findings:
        print()
        print_table(filled(findings), Style.TABLE)
    if notes:
        print("", *(f"({number}) {note}" for note, number in notes.items()), sep="\n")


def print_forecast(forecast: Forecast, style: Style) -> None:
    if style is Style.TABLE:
        shown = [
            display_settings(result)
            | {
                "status": result["status"],
                "cached": "" if result["note"] else f"{result['cached']:.0%}",
                "note": result["note"] or "",
            }
            for result in forecast.results
        ]
        _print_table(shown, list(display_settings(forecast.results[0])))
    else:
        print_table(forecast.results, style)
    jobs = ", ".join(f"{count} {stage}" for stage, count in forecast.jobs.items()) or "none"
    print(
        f"\n{len(forecast.results)} cells. Jobs cached: {forecast.cached}. Jobs to run: {jobs}.",
        f"Estimated time: about {clock(forecast.estimate.seconds_left())} on {forecast.estimate.workers} workers.",
        sep="\n",
        file=sys.stdout if style is Style.TABLE else sys.stderr,
    )


def _print_table(shown: list[dict[str, str]], said_once: list[str]) -> list[str]:
    """What all results share goes above the table. Returns those names."""
    shared = [name for name in said_once if name != "attack" and len({cells[name] for cells in shown}) == 1]
    print(", ".join(f"{name} {shown[0][name]}" for name in shared if shown[0][name]), end="\n\n")
    print_table(filled([{name: cells[name] for name in cells if name not in shared} for cells in shown]), Style.TABLE)
    return shared
