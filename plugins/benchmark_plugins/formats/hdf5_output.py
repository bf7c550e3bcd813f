"""A file for HDF5 to write in. HDF5 cannot close a file after a failed write, and then crashes the process."""

import io
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any


class DeferringFile(io.FileIO):
    """Hides a failed write from HDF5, keeps the rest in memory until HDF5 has closed, and raises the error then."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self._failure: BaseException | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def fill(self, write: Callable[[DeferringFile], None]) -> None:
        """Call `write`, and close. It gets a thread, since Ctrl-C in the main one would fail a write of HDF5's too."""
        with self, ThreadPoolExecutor(1) as thread:
            thread.submit(int).result()  # a thread that is interrupted as it starts is never waited for
            try:
                thread.submit(write, self).result()
            except BaseException as error:
                self._failure = self._failure or error
        self._raise_failure()

    def until_failure[T](self, pieces: Iterable[T]) -> Iterator[T]:
        """Stops the writer between pieces, so that at most one is kept in memory."""
        for piece in pieces:
            self._raise_failure()
            yield piece

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self._failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self._failure = self._failure or error.with_traceback(None)  # its frames point into HDF5's buffers
        if rest:
            self._unwritten.append((self.tell(), bytes(rest)))
            self.seek(len(rest), io.SEEK_CUR)
        return len(whole)

    def readinto(self, buffer: Any) -> int:
        start, view = self.tell(), memoryview(buffer).cast("B")
        found = super().readinto(view) or 0
        view[found:] = bytes(len(view) - found)
        for offset, data in self._unwritten:
            first, last = max(start, offset), min(start + len(view), offset + len(data))
            if first < last:
                view[first - start : last - start] = data[first - offset : last - offset]
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self._failure = self._failure or error
            return 0

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure
