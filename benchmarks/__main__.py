"""Run the benchmarks, each in a process of its own, then write docs/speed.md from their figures.

`python -m benchmarks NAME...` runs those whose names begin so; `python -m benchmarks --table`
runs none.
"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import RESULTS

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs" / "speed.md"
OPENING = """\
# Speed and accuracy against peers

`make bench` measures everything below and rewrites this page; `make bench ONLY=tree` does one part.
Each row is measured side by side in one run, with `OPENBLAS_CORETYPE` and `OPENBLAS_L2_SIZE` unset.
Peers that are not dependencies are listed in `benchmarks/requirements-*.txt`.

| Work | Peer | Theirs | Ours | Outcome | Target |
|---|---|---|---|---|---|
"""


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def page() -> str:
    results = {path.stem: json.loads(path.read_bytes()) for path in sorted(RESULTS.glob("*.json"))}
    table, methods = OPENING, "\n## Methods\n"
    for result in results.values():
        table += row(f"**{result['title']}**", *[""] * 5)
        for figure in result["figures"]:
            verdict = {True: ": met", False: ": **missed**", None: ""}[figure["met"]]
            cells = (figure[name] for name in ("work", "peer", "theirs", "ours", "outcome"))
            table += row(*cells, figure["target"] + verdict)
        where = f"Measured on {result['date']}: {result['machine']}."
        methods += f"\n**{result['title']}.** {result['method']} {where}\n"
    return table + methods


def main() -> None:
    wanted = tuple(f"bench_{name}" for name in sys.argv[1:] or [""])
    failed = [
        path.stem
        for path in sorted(FOLDER.glob("bench_*.py"))
        if path.stem.startswith(wanted)
        and subprocess.run([sys.executable, "-m", f"benchmarks.{path.stem}"]).returncode
    ]
    PAGE.write_text(page(), encoding="utf-8")
    if failed:
        raise SystemExit(f"These failed, and keep their earlier figures: {', '.join(failed)}")


if __name__ == "__main__":
    main()
