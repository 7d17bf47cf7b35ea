"""Putting a panel together from its judgments, and stopping at an expert who is inconsistent."""

from collections.abc import Iterable, Sequence

import numpy as np

from entreval.errors import Place, Problems
from entreval.language import _
from entreval.study import limits
from entreval.study.experts import Judgment
from entreval.study.scheme import Scheme, natural
from entreval.study.settings import Settings
from entreval.study.source import SETTINGS_FILE
from entreval.tables.text import key, listed, suggestion
from entreval.weights.group import Comparisons, Ratings
from entreval.weights.mending import judgment_text, mends
from entreval.weights.pairwise import RECIPROCAL_TOLERANCE, missing_link
from entreval.weights.panel import Panel

_Cells = dict[tuple[int, int, int], Judgment]
"""Judgments by expert, and by the positions of the two siblings, the earlier first."""


def build_panel(
    judgments: Sequence[Judgment],
    invited: set[str],
    scheme: Scheme,
    settings: Settings,
    problems: Problems,
) -> Panel:
    answering = {judgment.expert for judgment in judgments}
    spelled = {key(name): name for name in sorted(invited | answering, reverse=True)}
    for name in (*settings.accept_experts, *settings.exclude_experts):
        if key(name) not in spelled:
            message = _("No expert is called {name}.", name=name)
            problems.add(message + suggestion(name, spelled.values()), Place(SETTINGS_FILE))
    excluded = {key(name) for name in settings.exclude_experts} & spelled.keys()
    counting = set(map(key, answering)) - excluded

    def named(keys: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted((spelled[name] for name in keys), key=natural))

    experts = named(counting)
    number = {key(name): at for at, name in enumerate(experts)}
    by_branch: dict[int, list[Judgment]] = {}
    limits.check(len(experts), limits.EXPERTS, _("experts"), Place())
    for judgment in judgments:
        by_branch.setdefault(scheme.tree.parents[judgment.a], []).append(judgment)

    branches: dict[int, Comparisons | Ratings] = {}
    for branch, given in sorted(by_branch.items()):
        builder = _Branch(scheme, branch, experts, settings, problems)
        counted = [(number[key(j.expert)], j) for j in given if key(j.expert) in number]
        if answers := builder.build(counted, given[0].place):
            branches[branch] = answers
    return Panel(experts, branches, named(excluded), named(spelled.keys() - counting - excluded))


class _Branch:
    """The panel's answers on one branch's children."""

    def __init__(
        self,
        scheme: Scheme,
        branch: int,
        experts: Sequence[str],
        settings: Settings,
        problems: Problems,
    ) -> None:
        self.position = {node: at for at, node in enumerate(scheme.tree.children[branch].tolist())}
        self.siblings = [scheme.nodes[node] for node in self.position]
        self.codes = [node.code for node in self.siblings]
        self.listed = listed(self.codes)
        self.experts, self.settings, self.problems = experts, settings, problems

    def build(
        self, given: Sequence[tuple[int, Judgment]], place: Place
    ) -> Comparisons | Ratings | None:
        forms = {judgment.b is None for _expert, judgment in given}
        if len(self.codes) == 1:
            return None
        if not np.isnan(self.siblings[0].weight):
            message = _(
                "{codes} have weights in the scheme, and the experts weigh them too. "
                "Blank those weights, or remove the experts' rows.",
                codes=self.listed,
            )
            self.problems.add(message, self.siblings[0].place)
        elif not forms:
            self.problems.add(
                _("Every expert who weighed {codes} is excluded.", codes=self.listed), place
            )
        elif len(forms) > 1:
            message = _("{codes} are both compared and rated. Keep one kind.", codes=self.listed)
            self.problems.add(message, place)
        else:
            table = Place(place.file, place.sheet)
            return (self._ratings if True in forms else self._comparisons)(
                self._cells(given), table
            )
        return None

    def _cells(self, given: Iterable[tuple[int, Judgment]]) -> _Cells:
        """One judgment for each expert and pair. A repeat, or its mirror, must agree with it."""
        cells: _Cells = {}
        # The larger value comes first: 3 is exact, where its mirror may be rounded.
        for expert, judgment in sorted(given, key=lambda each: (-each[1].value, each[1].a)):
            a, b = self.position[judgment.a], self.position[judgment.b or judgment.a]
            first = cells.setdefault((expert, min(a, b), max(a, b)), judgment)
            same = judgment.value if first.a == judgment.a else 1 / judgment.value
            if abs(same / first.value - 1) > RECIPROCAL_TOLERANCE:
                message = _(
                    "Expert {expert} gives {one} here, but {other} on row {row}. Keep one.",
                    expert=judgment.expert,
                    one=self._said(judgment, judgment.value),
                    other=self._said(first, first.value),
                    row=first.place.row,
                )
                self.problems.add(message, judgment.place)
        return cells

    def _said(self, judgment: Judgment, value: float) -> str:
        nodes = filter(None, (judgment.a, judgment.b))
        return ":".join(self.codes[self.position[n]] for n in nodes) + f" = {judgment_text(value)}"

    def _ratings(self, cells: _Cells, place: Place) -> Ratings | None:
        ratings = np.full((len(self.experts), len(self.codes)), np.nan)
        for (expert, at, _same), judgment in cells.items():
            ratings[expert, at] = judgment.value
        unrated = np.flatnonzero(np.isnan(ratings).all(axis=0)).tolist()
        for at in unrated:
            message = _(
                "No expert rated {code}, though its siblings are rated.", code=self.codes[at]
            )
            self.problems.add(message, place)
        return None if len(unrated) else Ratings(ratings)

    def _comparisons(self, cells: _Cells, place: Place) -> Comparisons | None:
        size = len(self.codes)
        limits.check(size, limits.COMPARED_SIBLINGS, _("siblings to compare"), place)
        matrices = np.tile(np.where(np.eye(size), 1.0, np.nan), (len(self.experts), 1, 1))
        for (expert, low, high), judgment in cells.items():
            a, b = (low, high) if self.position[judgment.a] == low else (high, low)
            matrices[expert, a, b], matrices[expert, b, a] = judgment.value, 1 / judgment.value
        comparisons = Comparisons(matrices, self.settings.random_index)
        if gap := missing_link(comparisons.pooled, self.codes):
            self.problems.add(gap, place)
            return None
        accepted = {key(name) for name in self.settings.accept_experts}
        for expert, member in enumerate(comparisons.members):
            if not member.consistent and key(self.experts[expert]) not in accepted:
                self._refuse(expert, comparisons, cells, place)
        return comparisons

    def _refuse(self, expert: int, comparisons: Comparisons, cells: _Cells, place: Place) -> None:
        sentences = [
            _(
                "Expert {expert} is inconsistent on {codes}: the consistency ratio (CR) is "
                "{ratio:.3f}, and must be under 0.1.",
                expert=self.experts[expert],
                codes=self.listed,
                ratio=comparisons.members[expert].consistency_ratio,
            )
        ]
        changes = mends(comparisons.matrices[expert], comparisons.table)
        for mend in changes:
            judgment = cells[expert, mend.row, mend.column]
            value = mend.value if self.position[judgment.a] == mend.row else 1 / mend.value
            place = judgment.place if mend is changes[0] else place
            template = (
                _("{said} breaks it most: {value} would bring CR to {ratio:.3f}.")
                if mend is changes[0]
                else _("Then {value} in place of {said} would bring it to {ratio:.3f}.")
            )
            said, ratio = self._said(judgment, judgment.value), mend.consistency_ratio
            sentences.append(template.format(said=said, value=judgment_text(value), ratio=ratio))
        sentences.append(
            _(
                'Ask the expert to look again, or add accept_experts = ["{expert}"] or '
                'exclude_experts = ["{expert}"] to study.toml.',
                expert=self.experts[expert],
            )
        )
        self.problems.add(" ".join(sentences), place)
