"""The console's forms over plain HTTP, sent as a browser would send them."""

import time
import zipfile
from io import BytesIO
from pathlib import Path

import httpx
import lxml.html

from entreval_jobs.kinds import load_kind


class Console(httpx.Client):
    """A session at a running server."""

    def __init__(self, url, token):
        # Plain HTTP on loopback: loading certificates would only cost time.
        options = {"timeout": 600, "trust_env": False, "verify": False}
        super().__init__(base_url=url, follow_redirects=True, **options)
        self.token = token

    def __enter__(self):
        accepted(super().__enter__().fill("/sign-in", token=self.token))
        return self

    def fill(self, address, files=None, /, **values):
        """Send the page's own form with `values` typed in. False clears a box."""
        page = lxml.html.fromstring(accepted(self.get(address)).text)
        form = page.xpath("//main//form[@method='post'][.//*[@class='field']]")[0]
        sent = {}
        for name, value in form.form_values():
            sent.setdefault(name, []).append(value)
        for name, value in values.items():
            typed = [] if value is False else value if isinstance(value, list) else [value]
            typed = list(map(str, typed))
            sent[name] = "\n".join(typed) if form.xpath(f".//textarea[@name='{name}']") else typed
        return self.post(address, data=sent, files=files)

    def upload(self, path):
        """The id of the new data set. A folder's files are chosen together."""
        paths = sorted(path.iterdir()) if path.is_dir() else [path]
        files = [("file", (one.name, one.read_bytes())) for one in paths if one.is_file()]
        return id_of(self.fill("/data", files, label=path.name))

    def wait(self, job_id):
        """The job's page, once it no longer refreshes itself."""
        pause = 0.05
        while "data-live" in (page := accepted(self.get(f"/jobs/{job_id}"))).text:
            time.sleep(pause)
            pause = min(1.2 * pause, 1)
        return page


def accepted(answer):
    assert answer.is_success, answer.text.partition("<main")[2]
    return answer


def id_of(answer):
    return accepted(answer).url.path.rpartition("/")[2]


def through_console(url, token, kind, values, out):
    """Sign in, upload each path among `values`, run the job afresh, and put its files in `out`.

    Gives the job's id. The form would tick `reports`, so here it keeps the kind's own default.
    """
    if reports := load_kind(kind).params.model_fields.get("reports"):
        values = {"reports": reports.default} | values
    with Console(url, token) as console:
        inputs = {n: console.upload(v) for n, v in values.items() if isinstance(v, Path)}
        options = {name: value for name, value in values.items() if name not in inputs}
        job_id = id_of(console.fill(httpx.URL(f"/jobs/new/{kind}", params=inputs), **options))
        console.wait(job_id)
        assert "shares its work" not in console.get(f"/jobs/{job_id}/progress").text, "cached"
        archive = accepted(console.get(f"/jobs/{job_id}/archive")).content
    with zipfile.ZipFile(BytesIO(archive)) as zipped:
        zipped.extractall(out)
    return job_id
