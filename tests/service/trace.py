"""Watching and steering the units of a `squares` job from outside."""

import time
from collections import Counter


def until(condition, seconds=120):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Trace:
    """A unit waits while `hold` or `hold-N` is set, dies on `kill-N`, and finds the disk full on
    `full-N`. With `slow`, each takes a tenth of a second."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "attempts").touch()

    def __str__(self):
        return str(self.folder)

    def set(self, *names):
        for name in names:
            (self.folder / name).touch()

    def clear(self, *names):
        for name in names:
            (self.folder / name).unlink()

    def _lines(self):
        lines = (self.folder / "attempts").read_text().splitlines()
        return [tuple(map(int, line.split())) for line in lines]

    def attempts(self):
        return Counter(number for number, _process in self._lines())

    def process_of(self, number, attempt=1):
        until(lambda: self.attempts()[number] >= attempt)
        return [process for seen, process in self._lines() if seen == number][attempt - 1]
