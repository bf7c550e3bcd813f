"""Every array of an HDF5 file, read with h5py's low-level calls, which cost a quarter as much for each array."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from benchmark import Array, InputError, check_size


def read_arrays(path: Path, converters: Mapping[str, Callable[[Any], Array | None]] = {}) -> dict[str, Array]:
    """By full name. A converter is given its array unread, so that it can shrink it piece by piece, or decline."""
    with h5py.File(path, "r") as file:
        sizes = _survey(file)
        check_size(sum(sizes.values()))
        arrays = {}
        for name in sizes:
            converted = converters[name](file[name]) if name in converters else None
            arrays[name] = _read(file, name) if converted is None else converted
        return arrays


def _survey(file: Any) -> dict[str, int]:
    """A stranger's file may point at other files on this machine, whose contents would end up in the output."""
    links: list[tuple[bytes, int]] = []
    file.id.links.visit(lambda name, link: links.append((name, link.type)), info=True)
    if outside := [name for name, kind in links if kind not in (h5py.h5l.TYPE_HARD, h5py.h5l.TYPE_SOFT)]:
        raise InputError(f"{outside[0].decode()!r} is kept in another file: copy it into this one")
    sizes = {}
    for name, _ in links:
        if isinstance(array := h5py.h5o.open(file.id, name), h5py.h5d.DatasetID):
            settings = array.get_create_plist()
            if settings.get_external_count() or settings.get_layout() == h5py.h5d.VIRTUAL:
                raise InputError(f"{name.decode()!r} is kept in another file: copy it into this one")
            if (shape := array.shape) is not None:
                sizes[name.decode()] = math.prod(shape) * array.get_type().get_size()
    return sizes


def _read(file: Any, name: str) -> Array:
    array = h5py.h5d.open(file.id, name.encode())
    if (kind := array.dtype).kind not in "biuf":
        return np.asarray(file[name][()])
    values = np.empty(array.shape, kind.newbyteorder("="))
    if values.size:
        array.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return values


def mapped(array: Any) -> Array | None:
    """The array where it lies in its file, if it is stored there as NumPy would hold it."""
    offset, kind = array.id.get_offset(), array.dtype
    if (
        not (offset and array.id.get_storage_size())
        or kind.kind != "f"
        or not kind.isnative
        or array.id.get_type() != h5py.h5t.py_create(kind)
    ):
        return None
    return np.asarray(np.memmap(array.file.filename, kind, "r", offset, array.shape))


def read_attributes(path: Path) -> dict[str, dict[str, Any]]:
    with h5py.File(path, "r") as file:
        found = {"/": dict(file.attrs)}
        file.visititems(lambda name, item: found.update({name: dict(item.attrs)}))
    return {name: attributes for name, attributes in found.items() if attributes}
