"""Write docs/speed.md from the figures in `results/`: `python -m benchmarks.table`."""

import json
from pathlib import Path

from benchmarks.harness import RESULTS
from scripts.reference import row

PAGE = Path(__file__).parents[1] / "docs" / "speed.md"
ORDER = (
    *("evaluate", "reports", "trees", "quality", "mentality", "surveys", "clusters", "recommend"),
    *("shapes", "service", "console", "interfaces", "year"),
)
OPENING = """\
# Speed and accuracy against peers

`make bench` measures everything below and rewrites this page, in about 40 minutes. `make bench
ONLY=tree` does one part. Each row is measured side by side in one run, with `OPENBLAS_CORETYPE`
and `OPENBLAS_L2_SIZE` unset. A bare ratio says how many times as fast entreval is. Losses are in
bold. [Methods](#methods) says what each part times.

It needs Debian or Ubuntu, 16 GB of memory, a C++ compiler, and the public data sets in `../shared`.
The peers that are not dependencies are installed on first use, into `benchmarks/.data`.

| Work | Peer | Theirs | Ours | Outcome | Target |
|---|---|---|---|---|---|
"""


def _figure(figure: dict) -> str:
    verdict = {True: ": met", False: ": **missed**", None: ""}[figure["met"]]
    outcome = f"**{figure['outcome']}**" if figure.get("lost") else figure["outcome"]
    cells = (figure[name] for name in ("work", "peer", "theirs", "ours"))
    return row(*cells, outcome, figure["target"] + verdict)


def page() -> str:
    paths = sorted(RESULTS.glob("*.json"), key=lambda p: (ORDER.index(p.stem.split("_")[0]), p))
    results = [json.loads(path.read_bytes()) for path in paths]
    places = [f"{result['date']}: {result['machine']}" for result in results]
    usual = max(places, key=places.count)
    table, methods = OPENING, f"\n## Methods\n\nMeasured on {usual}.\n"
    for result, place in zip(results, places, strict=True):
        table += row(f"**{result['title']}**", *[""] * 5) + "".join(map(_figure, result["figures"]))
        apart = "" if place == usual else f" Measured on {place}."
        methods += f"\n**{result['title']}.** {result['method']}{apart}\n"
    return table + methods


def main() -> None:
    PAGE.write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
