"""Inputs made from the options' one definition, and users' text kept as text."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

import streamlit as st

from cuefit.errors import CuefitError
from cuefit.plots.style import STRATEGY_COLOURS
from cuefit.study import Settings

PER_ROW = 4
STRATEGIES = tuple(STRATEGY_COLOURS)


def as_markdown(text: str) -> str:
    """Streamlit reads messages and labels as Markdown, in which a cell could load an image."""
    # An underscore within a word is safe, and screen readers would speak its backslash.
    return re.sub(r"(?!(?<=[^\W_])_[^\W_])([!-/:-@\[-`{-~])", r"\\\1", text)


def in_columns(count: int) -> list[Any]:
    """A place for each of `count` inputs, row by row."""
    return [place for _ in range(0, count, PER_ROW) for place in st.columns(PER_ROW)][:count]


def option_inputs(names: Sequence[str]) -> dict[str, Any]:
    """An input for each option, named and written as on the command line. Blanks are left out."""
    given = {}
    for name, place in zip(names, in_columns(len(names)), strict=True):
        field = Settings.model_fields[name]
        extra: Any = field.json_schema_extra
        takes, about = extra["takes"], as_markdown(field.description or "")
        title = (extra["flag"] or name).removeprefix("--").replace("_", "-")
        if not takes:
            given[name] = place.checkbox(title, help=about, key=name)
            continue
        text = place.text_input(title, placeholder=takes, help=about, key=name).strip()
        given[name] = _words(text, title) if takes.endswith("...") or " " in takes else text
    return {name: value for name, value in given.items() if value}


def _words(text: str, title: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise CuefitError(f"A quotation mark in {title} is not closed.") from None
