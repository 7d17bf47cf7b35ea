"""Backups of a year's returns and editions, whole and damaged."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from entreval.errors import InputError
from entreval_jobs.service.backup import back_up, restore
from entreval_services.passwords import write_passwords
from entreval_services.settings import load_settings, open_service
from scripts.cluster import CORE, HOST, free_ports
from tests.service.servers import EMBEDDED, QUICK, ROOT, Api, expect, running
from tests.service.test_yearly_cycle import draft, publish, send, year
from tests.service.trace import until

__all__ = ["year"]


def test_returns_and_editions_move_to_the_other_kind_of_server(
    cluster_programs, server, api, year, tmp_path
):
    sent = send(year.one, year, 50, 5)
    send(year.two, year, 20, 2)
    job, scores = draft(api, year, reports=True)
    edition = publish(api, job)["id"]
    paths = (f"/returns/{sent['id']}/file", f"/editions/{edition}/reports/{year.ids[0]}")
    before = [year.one.get(path).raise_for_status().content for path in paths]
    server.entreval("backup", "--out", str(tmp_path / "backup"))

    stores, settings = ([], EMBEDDED) if "postgres" in server.processes else (CORE[:3], {})
    with running(stores, **settings) as target:
        target.entreval("restore", str(tmp_path / "backup"))
        target.start(*(CORE[3:] if stores else ["api"]))
        analyst, one, two = (target.client_with(old.token) for old in (api, year.one, year.two))
        assert [one.get(path).content for path in paths] == before
        assert [two.get(path).status_code for path in paths] == [404, 404]
        assert expect(analyst.get(f"/editions/{edition}/replay"))["whole"]
        assert not (target.data / "editions" / edition / "scores.csv").stat().st_mode & 0o222
        send(one, year, 100, 10)
        appeal, corrected = draft(analyst, year, reports=True)
        assert corrected == scores | {"First": 100}
        publish(analyst, appeal, replaces=edition, reason="Corrected on appeal")


@pytest.mark.parametrize("pattern", ["uploads/*/*", "ledger.sqlite", "backup.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: os.truncate(path, 10)])
def test_a_damaged_backup_is_named_and_nothing_is_restored(single, tmp_path, pattern, harm):
    single.client().upload()
    with single.service() as source:
        back_up(source, tmp_path / "backup")
    harm(damaged := next((tmp_path / "backup").glob(pattern)))
    with closing(open_service(load_settings(data=tmp_path / "new"))) as target:
        with pytest.raises(InputError) as refusal:
            restore(target, tmp_path / "backup")
        assert damaged.name in str(refusal.value)
        assert target.store.is_empty()


@pytest.mark.cluster
def test_the_cluster_script_starts_from_a_backup(cluster_programs, single, tmp_path):
    api = single.university()
    table = api.upload()
    single.entreval("backup", "--out", str(tmp_path / "backup"))
    folder = Path(tempfile.mkdtemp(prefix="entreval-"))
    folder.chmod(0o755)
    port, flower = map(str, free_ports(2))
    command = [
        *(sys.executable, "-m", "scripts.cluster", "--no-spark", "--folder", folder),
        *("--port", port, "--flower-port", flower, "--restore", tmp_path / "backup"),
    ]
    with subprocess.Popen(command, cwd=ROOT, env=os.environ | QUICK) as script:
        try:
            until(lambda: script.poll() is not None or (folder / "settings.sh").exists(), 240)
            with Api(f"http://{HOST}:{port}", api.token) as restored:
                assert restored.result(restored.submit(table=table, count=4))["total"] == 14
        finally:
            script.terminate()
    shutil.rmtree(folder)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
def test_passwords_are_private_in_a_folder_that_others_can_read(tmp_path):
    tmp_path.chmod(0o755)
    write_passwords(tmp_path)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
def test_the_ledger_is_private_in_a_folder_that_others_can_read(tmp_path):
    tmp_path.chmod(0o755)
    with closing(open_service(load_settings(data=tmp_path))):
        modes = [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("ledger.sqlite*")]
    assert modes == [0o600] * 3
