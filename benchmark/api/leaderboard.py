"""`benchmark.leaderboard()`."""

from collections.abc import Sequence
from pathlib import Path

DEFAULT_SUITE = "leaderboard-v1"


def leaderboard(
    results: str | Path | Sequence[str | Path],
    output: str | Path,
    *,
    suite: str | Path = DEFAULT_SUITE,
    check: bool = False,
    plugins: Sequence[str | Path] = (),
) -> list[Path]:
    """Write the leaderboard's files from records, and return their paths. `suite` fixes what entries are ranked on.

    With `check`, nothing is written: a record that is unfit to publish, or a file that differs, raises `InputError`.
    """
    from benchmark.board.listings import make_listings
    from benchmark.board.outputs import check_outputs, make_outputs, write_outputs
    from benchmark.board.sections import make_sections
    from benchmark.board.standard import Standard
    from benchmark.board.submissions import validate
    from benchmark.registry.names import Registry
    from benchmark.report.folders import find_records

    standard, folder = Standard.read(Registry(files=plugins), suite), Path(output).expanduser()
    places = [results] if isinstance(results, str | Path) else results
    found = make_listings(find_records(Path(place).expanduser() for place in places))
    for listing in found if check else ():
        validate(listing, standard)
    outputs = make_outputs(make_sections(found, standard))
    (check_outputs if check else write_outputs)(outputs, folder)
    return [folder / each.name for each in outputs]
