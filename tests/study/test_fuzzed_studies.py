"""Whatever a study's cells and settings hold, it gives sound scores or an InputError."""

import csv
import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import entreval
from entreval.scoring.profile_building import profiles
from entreval.study.loading import load_study
from entreval.study.settings import Settings
from entreval.study.snapshot import load_snapshot, save_snapshot
from tests.studies import write_study

TABLES = {
    "scheme": """code,parent,weight,direction,worst,best,per,allow_na,unit
        T,,,,,,,,
        a,T,3,,0,0.5,students,,
        b,T,1,target,20,18..22,,yes,%
        R,,,,,,,,
        j,R,,,,,,yes,
        s,R,,,,,,,""",
    "indicators": """institution,name,group,year,students,a,b
        U1,One,x,2025,100,10,20
        U2,Two,x,2025,200,30,25
        U1,One,x,2024,100,5,n/a""",
    "experts": """expert,a,b,value,code,importance
        E1,T,R,3,j,5
        E2,T,R,1/2,s,3
        E3,R,T,1,j,2""",
    "reviews": "institution,code,reviewer,grade,year\nU1,j,r,good,2025\nU2,j,r,2,2025",
    "survey": "institution,s,year\nU1,5,2025\nU1,4,2025\nU2,agree,2025",
    "returns/r": "code,value,institution,year\nstudents,50,U2,2025\na,9,U2,2025\nb,35%,U2,2025",
}
OUTLINE = "level 1,weight,level 2,weight,worst,best\nT,,a,3,0,50\n,,b,1,0,30\nR,,j,,,\n,,s,,,"
CELLS = st.sampled_from(
    """0 -1 1 7 0.4 35% -5% 1e308 -1e308 1e-320 1e59 1e-59 1/0 0/1 1/3 1:9 n/a - #REF! 1,234 12,5
    2024 2023/24 9999 1..2 2..1 ..  ² ٣ a b j s T R U1 u1 U9 E1 Two total target cost yes students
    judged code value {x} 合计""".split()  # noqa: SIM905
) | st.text(st.characters(codec="utf-8"), max_size=3)
EDITS = st.lists(
    st.tuples(st.sampled_from(list(TABLES)), st.integers(0, 6), st.integers(0, 8), CELLS),
    min_size=1,
    max_size=3,
)
VALUES = st.recursive(
    st.booleans() | st.integers(-1, 101) | st.floats(allow_nan=False, allow_infinity=False) | CELLS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(CELLS, inner, max_size=2),
    max_leaves=4,
)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(k)} = {toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def written(factory, edits=(), text=None, **tables):
    folder = factory.mktemp("study")
    (folder / "returns").mkdir()
    write_study(folder, text, **TABLES | tables)
    for table, row, column, cell in edits:
        with (folder / f"{table}.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file))
        cells = rows[row % len(rows)]
        cells[column % len(cells)] = cell
        with (folder / f"{table}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder


def check_sound(study):
    result = entreval.evaluate(study, draws=20)
    assert result.scores["score"].between(0, 100).all()
    assert result.points["points"].sum() == pytest.approx(result.scores["score"].sum())
    assert len(list(profiles(result))) == len(result.scores)
    assert all(isinstance(note, str) for note in result.notes)
    return result


def check_sound_or_refused(folder):
    """A study that is accepted must also come back from its snapshot."""
    try:
        result = check_sound(folder)
    except entreval.InputError:
        return
    save_snapshot(result.card.study, folder / "snapshot.zip")
    assert (load_snapshot(folder / "snapshot.zip").year().roster) == result.card.year.roster


@pytest.mark.parametrize("scheme", [TABLES["scheme"], OUTLINE], ids=["parents", "outline"])
def test_the_studies_that_are_fuzzed_are_sound(tmp_path_factory, scheme):
    assert len(check_sound(written(tmp_path_factory, scheme=scheme)).scores) == 2


@given(edits=EDITS, scheme=st.sampled_from([TABLES["scheme"], OUTLINE]))
def test_any_cells_are_scored_or_refused(tmp_path_factory, edits, scheme):
    check_sound_or_refused(written(tmp_path_factory, edits, scheme=scheme))


@given(values=st.dictionaries(st.sampled_from(list(Settings.model_fields)), VALUES, max_size=2))
def test_any_settings_are_followed_or_refused(tmp_path_factory, values):
    text = "\n".join(f"{name} = {toml(value)}" for name, value in values.items())
    check_sound_or_refused(written(tmp_path_factory, text=text))


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = written(tmp_path_factory)
    save_snapshot(load_study(folder), folder / "snapshot.zip")
    with zipfile.ZipFile(folder / "snapshot.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@settings(max_examples=100)
@given(data=st.data(), number=st.sampled_from([-1, 0, 3, 1e9, 1e308, 1e-320, np.inf, np.nan]))
def test_any_number_in_a_snapshot_is_scored_or_refused(tmp_path_factory, parts, data, number):
    name = data.draw(st.sampled_from([name for name in parts if name.endswith(".npy")]))
    array = np.load(io.BytesIO(parts[name]))
    if array.size:
        cell = number if array.dtype.kind == "f" else np.nan_to_num(number).clip(-1e9, 1e9)
        array.flat[data.draw(st.integers(0, array.size - 1))] = cell
    np.save(buffer := io.BytesIO(), array)
    with zipfile.ZipFile(path := tmp_path_factory.mktemp("s") / "snapshot.zip", "w") as archive:
        for part, content in (parts | {name: buffer.getvalue()}).items():
            archive.writestr(part, content)
    with suppress(entreval.InputError):
        check_sound(path)
