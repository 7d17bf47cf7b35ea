"""The parser of prerequisites, on formulas drawn at random and on any text."""

from contextlib import suppress
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from entreval.errors import InputError, Place, Problems
from entreval.recommend.prerequisites import Prerequisites

CODES = ["K1", "k2", "007", "12"]
NAMES = ["Law and Ethics", "C++", "创新与创业（上）", "I/O or not"]
JOINERS = {all: [" and ", " AND ", ", ", "、", " & ", "和"], any: [" or ", "或", " 或者 ", "/"]}


def needs(cell, names=NAMES):
    return Prerequisites(CODES, names, Problems()).needs(cell, Place())


def met(needs, taken):
    clauses = "".join("01"[course in taken] + " " * last for course, last in needs)
    return all("1" in clause for clause in clauses.split())


def course(at, spellings):
    return spellings[at], lambda taken: at in taken


@st.composite
def joined(draw, parts):
    rule, chosen = draw(st.sampled_from([all, any])), draw(st.lists(parts, min_size=2, max_size=3))
    text = draw(st.sampled_from(JOINERS[rule])).join(text for text, _holds in chosen)
    brackets = draw(st.sampled_from(["()", "（）", "[]"]))
    return text.join(brackets), lambda taken: rule(holds(taken) for _text, holds in chosen)


COURSES = st.builds(course, st.integers(0, 3), st.sampled_from([CODES, NAMES]))
PIECES = [*CODES, *NAMES, *JOINERS[all], *JOINERS[any], *"()（）[];\n '.", "1e+10", "#REF!", "İ"]


@settings(max_examples=300)
@given(st.recursive(COURSES, joined, max_leaves=8))
def test_a_formula_admits_whom_its_logic_admits(formula):
    text, holds = formula
    parsed = needs(text)
    for has in product([False, True], repeat=4):
        taken = {at for at in range(4) if has[at]}
        assert met(parsed, taken) == holds(taken)


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_gives_whole_clauses_or_is_refused(cell):
    with suppress(InputError):
        parsed = needs(cell)
        assert all(-1 <= course < 4 for course, _last in parsed)
        assert not parsed or parsed[-1][1]


def test_a_name_that_two_courses_bear_is_met_by_either():
    assert needs("Pricing", ["Pricing", "Law", "pricing", "Art"]) == [(0, False), (2, True)]


def test_a_code_may_have_been_stored_as_a_decimal():
    assert needs("12.0; 13.0") == [(3, True), (-1, True)]
