"""What pydantic finds wrong with a value, in the reader's language."""

from collections.abc import Mapping
from typing import Any

from entreval.language import N_, _

_INTEGER, _NUMBER = N_("Give a whole number."), N_("Give a number.")
_SWITCH, _FIELDS = N_("Give true or false."), N_("Give names with their values.")
_LIST, _TEXT = N_("Give a list."), N_("Give text.")
_REASONS = {
    "missing": N_("This is required."),
    "extra_forbidden": N_("Nothing has this name. Check its spelling."),
    "literal_error": N_("Give one of these: {expected}."),
    "greater_than": N_("Give a number above {gt}."),
    "greater_than_equal": N_("Give a number of at least {ge}."),
    "less_than": N_("Give a number below {lt}."),
    "less_than_equal": N_("Give a number of at most {le}."),
    "string_too_short": N_("Give {min_length} or more characters."),
    "string_too_long": N_("Give at most {max_length} characters."),
    "string_pattern_mismatch": N_("Give text that matches {pattern}"),
    "too_short": N_("Give {min_length} or more items."),
    "too_long": N_("Give at most {max_length} items."),
    **dict.fromkeys(("int_type", "int_parsing", "int_parsing_size", "int_from_float"), _INTEGER),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), _NUMBER),
    **dict.fromkeys(("bool_type", "bool_parsing"), _SWITCH),
    **dict.fromkeys(("string_type", "string_unicode", "path_type"), _TEXT),
    **dict.fromkeys(("list_type", "tuple_type"), _LIST),
    **dict.fromkeys(("dict_type", "model_type"), _FIELDS),
}


def reason_of(fault: Mapping[str, Any]) -> str:
    """`fault` is one of `ValidationError.errors()`. A validator of ours has worded its own."""
    if reason := _REASONS.get(fault["type"]):
        context = dict(fault.get("ctx", {}))
        if "expected" in context:
            context["expected"] = context["expected"].replace("' or ", "', ")
        return _(reason, **context)
    return str(fault["msg"]).removeprefix("Value error, ")
