"""Reading a cell of prerequisites, such as `K101; (K102 and K103) or Law and Ethics`."""

import re
from collections.abc import Sequence
from itertools import accumulate, chain, product
from math import prod

from entreval.errors import InputError, Place, Problem, Problems
from entreval.language import _
from entreval.tables.text import key, suggestion

UNKNOWN = -1
Clauses = list[list[str]]
"""A student needs one course of each clause."""

_OPENING, _CLOSING = "(（[", ")）]"
_LIST = re.compile(r"[;；\n]")
_ALL_OF = re.compile(r"[,，、|&+]|\sand\s|以及|并且|[和与及且]", re.IGNORECASE)
_ONE_OF = re.compile(r"\sor\s|或者?|/", re.IGNORECASE)
_MOST_NOTICES = 20
_MOST_BRACKETS, _MOST_TERMS = 30, 10_000


class Prerequisites:
    """Finds courses by code, or else by name. A name stands for any course that bears it."""

    def __init__(self, codes: Sequence[str], names: Sequence[str], problems: Problems) -> None:
        self.codes, self.problems, self.unknown = codes, problems, 0
        self.exact = {code: [at] for at, code in enumerate(codes)}
        by_name: dict[str, list[int]] = {}
        for at, name in enumerate(names):
            by_name.setdefault(key(name), []).append(at)
        self.loose = by_name | {key(code): found for code, found in self.exact.items()}
        self.compounds = {
            text.lower()
            for text in (*codes, *names)
            if _ALL_OF.search(text) or _ONE_OF.search(text)
        }

    def needs(self, cell: str, place: Place) -> list[tuple[int, bool]]:
        """Each course's position, or UNKNOWN, and whether it ends its clause."""
        if sum(map(cell.count, _OPENING)) > _MOST_BRACKETS:
            raise _too_intricate(place)
        needs = []
        for clause in self._clauses(cell, place):
            courses = [at for text in clause for at in self._find(text) or self._lack(text, place)]
            needs += [(course, at == len(courses)) for at, course in enumerate(courses, 1)]
        return needs

    def _find(self, text: str) -> list[int]:
        bare = text.strip(" ()（）[]《》'\"")
        for spelling in (text.strip(), bare, re.sub(r"^([0-9]+)\.0+$", r"\1", bare)):
            if found := self.exact.get(spelling) or self.loose.get(key(spelling)):
                return found
        return []

    def _lack(self, text: str, place: Place) -> list[int]:
        self.unknown += 1
        if self.unknown <= _MOST_NOTICES:
            message = _(
                "The prerequisite “{name}” is no known course, so no student meets it.", name=text
            )
            self.problems.notice(message + suggestion(text, self.codes), place)
        return [UNKNOWN]

    def _clauses(self, text: str, place: Place) -> Clauses:
        """Brackets bind first, then “or”, then “and”."""
        if self._find(text):
            return [[text]]
        for separator in (_LIST, _ALL_OF):
            if (parts := self._split(text, separator)) != [text]:
                return [clause for part in parts for clause in self._clauses(part, place)]
        if (parts := self._split(text, _ONE_OF)) != [text]:
            ways = list(filter(None, (self._clauses(part, place) for part in parts)))
            if prod(map(len, ways)) * sum(max(map(len, way)) for way in ways) > _MOST_TERMS:
                raise _too_intricate(place)
            return [list(chain(*clauses)) for clauses in product(*ways) if clauses]
        if text[0] in _OPENING and text[-1] in _CLOSING:
            return self._clauses(text[1:-1], place)
        words = text.split()
        return [[word] for word in words] if self.exact.keys() >= set(words) else [[text]]

    def _split(self, text: str, separator: re.Pattern[str]) -> list[str]:
        """The filled parts between the separators that are in no brackets and no course's name."""
        if not separator.search(text):
            return list(filter(None, [text.strip()]))
        depths = list(accumulate((each in _OPENING) - (each in _CLOSING) for each in text))
        for name in filter(text.lower().__contains__, self.compounds):
            for found in re.finditer(rf"(?i)(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text):
                depths[found.start() : found.end()] = [1] * len(found[0])
        cuts = [found.span() for found in separator.finditer(text) if depths[found.start()] <= 0]
        edges = [0, *chain(*cuts), len(text)]
        parts = (text[a:b].strip() for a, b in zip(edges[::2], edges[1::2], strict=True))
        return list(filter(None, parts))


def _too_intricate(place: Place) -> InputError:
    message = _("These prerequisites have too many brackets or alternatives. Simplify them.")
    return InputError(Problem(message, place))
