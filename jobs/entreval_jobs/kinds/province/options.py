"""A job's options as a study gives them: in a section of its settings, such as `[quality]`."""

import re

from entreval_jobs.kinds import load_kind

_OPTION = re.compile(r"""(?<![A-Za-z0-9-])--([a-z][a-z-]*)(?: ([0-9]+|"[^"]*"))?""")


def takes_list(part: str, name: str) -> bool:
    field = load_kind(part).params.model_fields.get(name)
    return field is not None and isinstance(field.default, list | tuple)


def as_settings(part: str, text: str) -> str:
    """A job's message, with `--points 5` written as `[quality] points = 5`."""

    def setting(option: re.Match[str]) -> str:
        name, value = option[1].replace("-", "_"), option[2]
        if name not in load_kind(part).params.model_fields:
            return option[0]
        if value is None:
            return f"[{part}] {name}"
        return f"[{part}] {name} = " + (f"[{value}]" if takes_list(part, name) else value)

    return _OPTION.sub(setting, text)
