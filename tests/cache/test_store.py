import numpy as np
import pytest

from benchmark.cache.store import Store


def put(store, key, values):
    with store.scratch() as scratch:
        (scratch / "entry").mkdir()
        np.savez(scratch / "entry" / "values.npz", values=values)
        return store.put(key, scratch / "entry", {"count": len(values)}, 0.5)


def test_an_entrys_digest_follows_its_content(home):
    store = Store(home)
    assert put(store, "s/a", [1]).digest == put(store, "s/b", [1]).digest != put(store, "s/c", [2]).digest


def test_the_first_writer_of_a_key_wins(home):
    assert put(Store(home), "s/a", [1]) == put(Store(home), "s/a", [1, 2])


@pytest.mark.parametrize("name", ["values.npz", "entry.json"])
def test_a_truncated_entry_is_a_miss_and_can_be_replaced(home, name):
    store = Store(home)
    path = put(store, "s/a", [1]).folder / name
    path.write_bytes(path.read_bytes()[:-9])
    assert store.get("s/a") is None
    assert put(store, "s/a", [1, 2]).facts == {"count": 2}
