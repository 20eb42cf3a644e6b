"""Turns keywords into the core's options, and the options in its messages back into keywords."""

import os
import re
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

import numpy as np

from . import _core
from ._core import InputError

OptionValue = bool | int | float | str
OptionValues = dict[str, list[OptionValue]]

# What each option takes: "" for a flag, "a|b" for a choice, or a word such as N or FILE.
RUN_TYPES = _core.run_options()
TYPES = RUN_TYPES | {"fitted": "FILE", "model": "FILE"}  # With those of predict.
RENAMED = {"prior": "priors", "label": "labels"}
DICTS = ("prior", "columns", "init", "label")
COMMANDS = {"tercet run --out": "--out", "tercet resume": "--resume"}

# Cells and labels stand in quotes or brackets.
QUOTED = r"(?<!\w)'.*?'(?!\w)|\[[^][]*\]"
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
WORD_END = r"(?=[,.;:)]?(?:\s|$))"
# What can be told from prose: 'quoted', a=b, or a word with a digit or a dot in it.
VALUE = r"'[^']*'|none|[^\s=]+=(?:\.\.\.|\S+?)|\S*?(?:\d|\w\.\w)\S*?"


def _values(value: Any) -> list[OptionValue]:
    """A keyword's values, in the types that the core's options take."""
    if isinstance(value, list | tuple):
        return [each for item in value for each in _values(item)]
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float):
        return [] if value is None else [value]
    if isinstance(value, Mapping):
        return [",".join(f"{key}={each}" for key, each in value.items())]
    return [os.fspath(value) if isinstance(value, os.PathLike) else str(value)]


def option_values(keywords: Mapping[str, Any]) -> OptionValues:
    return {"--" + name.replace("_", "-"): _values(value) for name, value in keywords.items()}


def require_keywords(names: Iterable[str]) -> None:
    known = [RENAMED.get(name, name).replace("-", "_") for name in RUN_TYPES]
    for name in names:
        if name.replace("_", "-") not in RUN_TYPES:
            hints = "".join(f" Did you mean {it}=?" for it in get_close_matches(name, known, 1))
            raise InputError(f"sample() has no keyword {name}=.{hints}")


def _literal(option: str, text: str) -> str:
    if option in DICTS and "=" in text:
        pairs = re.split(r",(?=[^,=()]+=)", text)
        items = (pair.partition("=")[::2] for pair in pairs)
        return "{" + ", ".join(f'"{key}": {_literal("", value)}' for key, value in items) + "}"
    if text in ("on", "off") and "on" in TYPES.get(option, "").split("|"):
        return str(text == "on")
    if text == "..." or (TYPES.get(option, "N") == "N" and re.fullmatch(NUMBER, text)):
        return text
    return repr(text) if '"' in text else f'"{text}"'


def _keyword(option: str, after: str, given: list[str]) -> tuple[str, int]:
    """The option as a keyword, and how much of the text after it was its value."""
    name, takes = RENAMED.get(option, option).replace("-", "_"), TYPES[option]
    if after.startswith(":"):
        return name, 0
    if not takes:
        return f"{name}=True", 0
    if placeholder := re.match(rf" {re.escape(takes)}\b", after):
        return f"{name}=", placeholder.end()
    choices = "|".join(map(re.escape, takes.split("|")))
    forms = [*map(re.escape, given), choices, VALUE]
    if not (value := re.match(rf"[ =]({'|'.join(forms)}){WORD_END}", after)):
        return f"{name}=", 0
    text = value[1] if value[1] in given else re.sub(r"^'(.*)'$", r"\1", value[1])
    if other := re.match(rf" or ({choices}){WORD_END}", after[value.end() :]):
        both = f"{_literal(option, text)} or {_literal(option, other[1])}"
        return f"{name}={both}", value.end() + other.end()
    return f"{name}={_literal(option, text)}", value.end()


def with_keywords(text: str, given: Iterable[str] = ()) -> str:
    """`given` has the user's own texts, such as paths and names, which stay as they are."""
    own = sorted(filter(None, given), key=len, reverse=True)
    for command, option in COMMANDS.items():
        text = re.sub(rf"{command}(?:(?<=resume) .*?(?=, choose))?", option, text)
    kept = [re.escape(each) for each in own if "--" in each and each[2:] not in TYPES]
    pattern = re.compile("|".join([*kept, QUOTED, r"(?<![^\s(])--(?P<option>[a-z-]+)(?![\w/-])"]))
    parts, at = [], 0
    while match := pattern.search(text, at):
        words, length = match[0], 0
        if match["option"] in TYPES:
            words, length = _keyword(match["option"], text[match.end() :], own)
        parts += [text[at : match.start()], words]
        at = match.end() + length
    return "".join([*parts, text[at:]])


def reworded(summary: Mapping[str, Any]) -> dict[str, Any]:
    own = [*summary["parameters"], summary["model"], summary.get("data", {}).get("file")]
    own = [each for each in own if each and "--" in each]
    return dict(summary) | {
        key: [with_keywords(text, own) for text in summary[key]]
        for key in ("reasons", "advice", "notes")
        if key in summary
    }


@contextmanager
def errors_with_keywords(given: Iterable[str]) -> Iterator[None]:
    """An error that the user's own code raised stays as it is."""
    try:
        yield
    except (InputError, RuntimeError) as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__package__") == __package__:
            error.args = (with_keywords(str(error), given),)
        raise
