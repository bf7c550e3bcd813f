"""What a record must satisfy to be published."""

from benchmark.board.listings import Listing
from benchmark.board.standard import Standard
from benchmark.errors import InputError


def validate(listing: Listing, standard: Standard) -> None:
    """These catch an edited or a mistaken record. Only running its command again shows that its scores are true."""
    record, settings = listing.record, listing.record.settings
    allowed = (settings.rate or 0) * record.data.transitions + 1e-6 if record.data else 0
    seeds = range(settings.first_seed, settings.first_seed + len(record.scores))
    faults = {
        "its name does not match its settings": listing.path.name != record.file_name,
        "its seeds do not count up from its first": [seed.seed for seed in record.scores] != list(seeds),
        "it changed more rows than its rate allows": any(seed.changed_rows > allowed for seed in record.scores),
        f"it does not have the profile and seeds of {standard.name}": listing.self_reported
        and (settings.profile, settings.first_seed, record.seeds)
        != (standard.profile, standard.seeds.start, len(standard.seeds)),
    }
    if fault := next((fault for fault, applies in faults.items() if applies), None):
        raise InputError(f"{listing.path}: {fault}. Run its cell again, and add the record as it was written")
