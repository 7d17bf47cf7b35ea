"""A damaged zip, snapshot or study.toml is refused by name."""

import io
import json
import zipfile
from pathlib import Path
from shutil import make_archive

import numpy as np
import pytest

from entreval import InputError
from entreval.study.loading import load_study
from entreval.study.snapshot import save_snapshot
from tests.studies import refusal, write_study


@pytest.fixture
def snapshot(tmp_path):
    save_snapshot(load_study(write_study(tmp_path / "study")), tmp_path / "snapshot.zip")
    return tmp_path / "snapshot.zip"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for part, content in (parts | {name: change(parts[name])}).items():
            archive.writestr(part, content)


@pytest.mark.parametrize("frozen", [False, True], ids=["zip", "snapshot"])
def test_a_zip_with_any_byte_of_its_directory_changed_is_read_or_refused(snapshot, frozen):
    study = snapshot.with_name("study")
    path = snapshot if frozen else Path(make_archive(study, "zip", study))
    content, refused = path.read_bytes(), 0
    for at in range(len(content) - 80, len(content)):
        for byte in (b"\x00", b"\xf1"):
            path.write_bytes(content[:at] + byte + content[at + 1 :])
            try:
                load_study(path)
            except InputError:
                refused += 1
    assert refused > 40


@pytest.mark.parametrize("array", [np.zeros((3, 0)), np.zeros((1, 2)), np.full((3, 2), "7")])
def test_a_snapshot_with_an_array_that_does_not_fit_is_refused(snapshot, array):
    np.save(buffer := io.BytesIO(), array)
    rewrite(snapshot, "0.npy", lambda _old: buffer.getvalue())
    assert "snapshot.zip: The snapshot is damaged" in refusal(snapshot)


def test_a_snapshot_with_an_unsound_array_header_is_refused(snapshot):
    rewrite(snapshot, "0.npy", lambda old: old.replace(b"}", b"(", 1))
    assert "snapshot.zip: The snapshot is damaged" in refusal(snapshot)


def test_a_snapshot_with_a_list_for_a_goalpost_is_refused(snapshot):
    def change(old):
        index = json.loads(old)
        index["scheme"][0]["best"] = []
        return json.dumps(index)

    rewrite(snapshot, "snapshot.json", change)
    assert "snapshot.zip: The snapshot is damaged" in refusal(snapshot)


def test_a_setting_of_thousands_of_digits_is_refused(tmp_path):
    study = write_study(tmp_path, "draws = " + "9" * 5000)
    assert "study.toml: This is not valid TOML" in refusal(study)
