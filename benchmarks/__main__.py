"""Run the benchmarks, each in a process of its own, then write docs/speed.md from their figures.

`python -m benchmarks NAME...` runs those whose names begin so.
"""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks import table


def succeeds(module: str) -> bool:
    start = time.monotonic()
    status = subprocess.run([sys.executable, "-m", f"benchmarks.{module}"]).returncode
    print(f"{module} took {time.monotonic() - start:.0f} s\n", flush=True)
    return status == 0


def main() -> None:
    wanted = tuple(f"bench_{name}" for name in sys.argv[1:] or [""])
    found = sorted(path.stem for path in Path(__file__).parent.glob("bench_*.py"))
    if not (chosen := [module for module in found if module.startswith(wanted)]):
        raise SystemExit(f"No such benchmark. There are: {', '.join(m[6:] for m in found)}")
    failed = [module for module in chosen if not succeeds(module)]
    table.main()
    if failed:
        raise SystemExit(f"These failed, and keep their earlier figures: {', '.join(failed)}")


if __name__ == "__main__":
    main()
