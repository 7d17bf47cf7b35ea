"""A cluster's generated passwords, as files that each of its programs can read."""

import secrets
from pathlib import Path


def write_passwords(folder: Path) -> None:
    """Write the missing ones, for their owner alone to read."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    passwords = {}
    for name in ("postgres", "redis", "flower", "spark"):
        if not (folder / name).exists():
            _write(folder / name, secrets.token_hex(24))
        passwords[name] = (folder / name).read_text(encoding="ascii").strip()
    _write(folder / "redis.conf", f"requirepass {passwords['redis']}")
    spark = [
        "spark.authenticate true",
        f"spark.authenticate.secret {passwords['spark']}",
        # Neither of these asks for the secret, and both can stop or start work.
        "spark.master.rest.enabled false",
        "spark.ui.killEnabled false",
        "spark.worker.cleanup.enabled true",
    ]
    _write(folder / "spark-defaults.conf", "\n".join(spark))


def _write(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    draft.write_text(f"{text}\n", encoding="ascii")
    draft.replace(path)
