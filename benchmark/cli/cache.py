"""`benchmark cache`."""

import sys
from typing import Annotated

from typer import Option

from benchmark.cli.output import Style, StyleOption, print_table
from benchmark.errors import InputError

UNUSED_DAYS = 30


def cache(
    prune: Annotated[bool, Option("--prune", help="Delete what stopped runs left, and what is long unused.")] = False,
    older_than: Annotated[
        float | None, Option(metavar="DAYS", min=0, help=f"How long that is; 0 for all.  [default: {UNUSED_DAYS}]")
    ] = None,
    style: StyleOption = Style.TABLE,
) -> None:
    """Show what is cached, or prune it. Records are not in the cache."""
    pass
    from benchmark.cache import pruning
    from benchmark.cache.store import Store

    store = Store.default()
    if older_than is not None and not prune:
        raise InputError("--older-than says what to prune: add --prune")
    if prune:
        gone = pruning.prune(store, UNUSED_DAYS if older_than is None else older_than)
        print(f"Deleted {len(gone):,} items, {sum(item.size for item in gone) / 1e6:,.1f} MB.", file=sys.stderr)
    lines = pruning.summarise(pruning.survey(store))
    if style is Style.TABLE:
        print(store.root, "" if lines else "Nothing is cached.", sep="\n")
    if lines or style is not Style.TABLE:
        print_table(lines, style)
