"""Print, as `.po` entries, the messages under the given paths that have no Chinese yet."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages.extract import extract_from_file

from entreval.language import catalogue
from entreval_jobs.kinds import kind_summaries

ROOT = Path(__file__).resolve().parent.parent
SOURCE = [ROOT / name for name in ("core", "spark", "jobs", "services")]
EXTRACTORS = {".py": "python", ".html": "jinja2"}


def messages(paths: list[Path]) -> Iterator[str]:
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if method := EXTRACTORS.get(file.suffix):
                found = extract_from_file(method, file, {"_": None, "N_": None})
                yield from (entry[1] for entry in found if isinstance(entry[1], str))
    if paths == SOURCE:
        yield from kind_summaries().values()


def untranslated(paths: list[Path]) -> list[str]:
    return [text for text in dict.fromkeys(messages(paths)) if text not in catalogue("zh")]


if __name__ == "__main__":
    for text in untranslated([Path(name) for name in sys.argv[1:]] or SOURCE):
        print(f'msgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n')
