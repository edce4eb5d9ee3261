"""The base of all parts, and their text form."""

import inspect
import re
from dataclasses import dataclass, fields
from typing import Any, ClassVar, dataclass_transform

from cuefit.errors import CuefitError, unknown
from cuefit.observer.parameters import Parameter

_BY_TAG: dict[str, type["Part"]] = {}
_CALL = re.compile(r"\s*([^()]*?)\s*(?:\((.*)\))?\s*")


@dataclass_transform(frozen_default=True)
class Frozen:
    """Makes each subclass an immutable dataclass, so that equal parts share compiled kernels."""

    users_own: ClassVar[set[str]] = set()
    """The names of the subclasses that users have defined."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)
        if not cls.__module__.startswith("cuefit."):
            Frozen.users_own.add(cls.__name__)


class Part(Frozen):
    """One exchangeable piece of an observer. Annotated attributes are its options."""

    tag: ClassVar[str]
    """Its name in a model's text form. The default is the class's name in snake case."""
    role: ClassVar[str]
    """An observer has one part for each role."""
    parameters: ClassVar[tuple[Parameter, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "role" in vars(cls) and "tag" not in vars(cls) and Part in cls.__bases__:
            return  # The base class of a role is not itself a part to choose.
        if "tag" not in vars(cls):
            cls.tag = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        _BY_TAG[cls.tag] = cls

    def needs(self) -> tuple[Parameter, ...]:
        """Its parameters. Override this where they depend on its options."""
        return self.parameters

    @property
    def name(self) -> str:
        """The text that `parse_part` reads back as this part."""
        options = [
            str(value) if item.name == "cue" else f"{item.name}={_spelled(value)}"
            for item in fields(self)
            if (value := getattr(self, item.name)) != item.default
        ]
        return f"{self.tag}({','.join(options)})" if options else self.tag


def part_tags(strategies: bool) -> list[str]:
    """The names of all strategies, or of all other parts."""
    return [tag for tag, kind in _BY_TAG.items() if (kind.role == "strategy") == strategies]


def parse_part(text: str) -> Part:
    """The part written as `gain`, `gain(visual)` or `laplace_prior(cut=45)`."""
    call = _CALL.fullmatch(text)
    tag = call[1].lower().replace("-", "_") if call else text
    if call is None or tag not in part_tags(strategies=False):
        raise unknown("model part", text.strip(), part_tags(strategies=False))
    kind = _BY_TAG[tag]
    valid = inspect.signature(kind).parameters
    options = {}
    for option in filter(str.strip, (call[2] or "").split(",")):
        name, _, value = (each.strip() for each in option.rpartition("="))
        name = name or "cue"
        if not valid:
            raise CuefitError(f"The part {tag!r} takes no options. Write it without brackets.")
        if name not in valid:
            raise unknown(f"option of {tag}", name, valid)
        options[name] = value if name == "cue" else _read(tag, name, value)
    return kind(**options)


def strategy_named(tag: str) -> Part:
    return _BY_TAG[tag]()


def _spelled(value: Any) -> str:
    return str(value).lower().removesuffix(".0")


def _read(tag: str, name: str, text: str) -> bool | float:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        raise CuefitError(
            f"The option {name!r} of {tag} is {text!r}. Give a number, true or false."
        ) from None
