"""The base of all parts, and their text form."""

import inspect
import re
from contextlib import suppress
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
        if isinstance(cls.parameters, Parameter):
            raise CuefitError(f"The parameters of {cls.__name__} must be a tuple. Add a comma.")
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


def built_in_parts() -> list[Part]:
    """With their default options, and without the strategies."""
    kinds = (_BY_TAG[tag] for tag in part_tags(strategies=False))
    return [kind() for kind in kinds if kind.__name__ not in Frozen.users_own]


def parse_part(text: str) -> Part:
    """The part written as `gain`, `gain(visual)` or `laplace_prior(cut=45)`."""
    call = _CALL.fullmatch(text)
    tag = call[1].lower().replace("-", "_") if call else text
    if call is None or tag not in part_tags(strategies=False):
        error = unknown("model part", text.strip(), part_tags(strategies=False))
        raise CuefitError(f"{error} A part of your own exists only in the program that defines it.")
    kind = _BY_TAG[tag]
    valid = inspect.signature(kind).parameters
    options: dict[str, Any] = {}
    for option in filter(str.strip, (call[2] or "").split(",")):
        name, _, value = (each.strip() for each in option.rpartition("="))
        if not valid:
            raise CuefitError(f"The part {tag!r} takes no options. Write it without brackets.")
        if not name and "cue" not in valid:
            raise CuefitError(f"Name the option, as in {tag}({list(valid)[-1]}={value}).")
        if (name := name or "cue") not in valid:
            raise unknown(f"option of {tag}", name, valid)
        if name in options:
            twice = f"write {tag}({options[name]})+{tag}({value})" if name == "cue" else "drop one"
            raise CuefitError(f"{text.strip()} gives its {name} twice; {twice}.")
        options[name] = value if name == "cue" else _read(tag, valid[name], value)
    return kind(**options)


def strategy_named(tag: str) -> Part:
    return _BY_TAG[tag]()


def _spelled(value: Any) -> str:
    return str(value).lower().removesuffix(".0")


def _read(tag: str, option: inspect.Parameter, text: str) -> bool | float:
    is_switch = isinstance(option.default, bool)
    if is_switch and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if not is_switch:
        with suppress(ValueError):
            return int(text) if text.isdigit() else float(text)
    wanted = "true or false" if is_switch else "a number"
    raise CuefitError(f"The option {option.name!r} of {tag} is {text!r}. Give {wanted}.")
