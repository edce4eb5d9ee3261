"""Every option of reading, defined once for Python, the command line and study.toml."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError

from cuefit.errors import CuefitError, unknown
from cuefit.trials import label

T = TypeVar("T")


def listed(value: Any) -> list[Any]:
    """A list of one value, or of many."""
    if value is None:
        return []
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def comma_separated(value: Any) -> list[Any]:
    """The entries between commas. A comma within brackets belongs to a model's part."""
    split = re.compile(r",(?![^(]*\))").split
    entries = [split(each) if isinstance(each, str) else [each] for each in listed(value)]
    return [part for entry in entries for part in entry]


def _pairs(value: Any) -> Any:
    """A mapping, or the command line's NAME=VALUE entries; a name may hold `[column=value]`."""
    if isinstance(value, Mapping):
        return value
    matches = [re.fullmatch(r"((?:[^=\[]|\[.*?\])+)=(.*)", str(each)) for each in listed(value)]
    if not all(matches):
        raise ValueError("write each entry as NAME=VALUE")
    return {match[1].strip(): match[2].strip() for match in matches if match}


def _filters(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={label(each)}" for name in value for each in listed(value[name])]
    return listed(value)


def _by_part(value: Any) -> Any:
    """One value for the whole table, which is stored under the part "", or one for each part."""
    if value is None or isinstance(value, Mapping):
        return value or {}
    return {"": value}


def _kind_by_part(value: Any) -> Any:
    if isinstance(value, Mapping):
        return value
    return dict(str(each).rpartition(":")[::2] for each in listed(value))


Text = Annotated[str, BeforeValidator(label)]
Texts = Annotated[list[Text], BeforeValidator(listed)]
Names = Annotated[list[Text], BeforeValidator(comma_separated)]
Pairs = Annotated[dict[Text, T], BeforeValidator(_pairs)]
Filters = Annotated[list[str], BeforeValidator(_filters)]
Numbers = Annotated[list[FiniteFloat], BeforeValidator(comma_separated)]


def option(help: str, default: Any = None, *, takes: str = "", flag: str | None = None) -> Any:
    """A field. `takes` shows its form on the command line; a closing `...` lets it repeat."""
    return Field(default, description=help, json_schema_extra={"takes": takes, "flag": flag})


class Options(BaseModel):
    """Options that refuse what they do not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, defer_build=True)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Validate `given`, in which None stands for the default."""
        for name in given:
            if name not in cls.model_fields:
                raise unknown("option", name, cls.model_fields)
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ")
            raise CuefitError(
                f"Option {first['loc'][0]} cannot take {first['input']!r}: {problem}."
            ) from None

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, as plain values."""
        defaults = type(self)().model_dump()
        return {name: v for name, v in self.model_dump().items() if v != defaults[name]}


class ReadOptions(Options):
    """How a lab's own files map onto the trial table."""

    columns: Names = option("Names for the columns of a file without a header.", takes="NAME,NAME")
    rename: Pairs[str] = option("Give a column its standard name.", takes="OLD=NEW...")
    sheet: Text | None = option("The worksheet or MATLAB variable to read.", takes="NAME")
    encoding: str | None = option("The text encoding, such as cp1251.", takes="NAME")
    decimal: Literal[".", ","] | None = option(
        "The decimal mark, where 1,234 could be read in two ways.", takes="MARK"
    )
    subject_pattern: re.Pattern[str] | None = option(
        "A regular expression whose first group takes the subject from a file's name.",
        takes="PATTERN",
    )
    keep: Filters = option(
        "Keep only rows where a column has a value; < and > work too.", takes="COLUMN=VALUE..."
    )
    drop: Filters = option("Leave out such rows, as for practice.", takes="COLUMN=VALUE...")
    absent: Texts = option(
        "The stimulus code for 'not presented', or 'none'. CUE=CODE or DIMENSION=CODE limits it.",
        takes="CODE...",
    )
    missing: Texts = option("The response code for 'no answer', or 'none'.", takes="CODE...")
    response_column: str | None = option(
        "The one column that holds the answers of all tasks.", takes="COLUMN"
    )
    task_column: str = option("The column that says what was asked.", "task", takes="COLUMN")
    tasks: Pairs[str] = option(
        "What a task asks for: a cue, unity or rating.", takes="TASK=REPORT..."
    )
    disparity: Pairs[str] = option(
        "A cue whose stimulus is the first cue's plus a column.", takes="CUE=COLUMN..."
    )
    unity_codes: tuple[Text, Text] | None = option(
        "The answers for one cause and for two.", takes="ONE TWO"
    )
    side_codes: tuple[Text, Text] | None = option(
        "The answers for left and for right.", takes="LEFT RIGHT"
    )
    codes: Pairs[FiniteFloat] = option(
        "The value of a button or word among reports and ratings.", takes="ANSWER=VALUE..."
    )
    scale: Pairs[FiniteFloat] = option(
        "Multiply a stimulus or report column.", takes="COLUMN=FACTOR..."
    )
    shift: Pairs[FiniteFloat] = option("Add to it, after scaling.", takes="COLUMN=NUMBER...")
    response: Annotated[dict[str, str], BeforeValidator(_kind_by_part)] = option(
        "continuous, levels, left-right or one-or-two; inferred by default. "
        "PART:TYPE sets it for one cue, dimension or COLUMN=VALUE.",
        takes="TYPE...",
    )
    levels: Annotated[dict[str, Numbers], BeforeValidator(_by_part)] = option(
        "The values that a report in levels can take.", takes="NUMBER,NUMBER"
    )
    response_range: Annotated[
        dict[str, tuple[FiniteFloat, FiniteFloat]], BeforeValidator(_by_part)
    ] = option("The range of lapses; by default that of all reports.", takes="LOW HIGH")
