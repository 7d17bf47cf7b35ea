"""Saved models as 0.1.0 wrote them."""

import json


def without_hash(path):
    """Make it a model of format 1, in which only the shapes can show that arrays are another's."""
    content = json.loads(path.read_bytes())
    del content["arrays"]
    path.write_text(json.dumps(content | {"format": 1}), encoding="utf-8")
