"""The observer: a strategy and the parts that differ from the standard model."""

import re
from dataclasses import dataclass, replace
from typing import TypeVar, cast

from cuefit.errors import CuefitError, unknown
from cuefit.observer.part import Part, parse_part, part_tags, strategy_named
from cuefit.observer.strategies import Only, Strategy

AnyPart = TypeVar("AnyPart", bound=Part)
PLUS_OUTSIDE_BRACKETS = re.compile(r"\+(?![^(]*\))")


@dataclass(frozen=True, init=False, repr=False)
class Observer:
    """An immutable model, composed of a strategy and further parts.

    `Observer("averaging", LinearNoise(), "gain(auditory)")` is the same model as the text
    `"averaging+linear_noise+gain(auditory)"`. Without parts it has constant noise and a Gaussian
    prior, and reports posterior means.
    """

    strategy: Strategy
    parts: tuple[Part, ...]

    def __init__(self, strategy: str | Strategy = "averaging", *parts: str | Part) -> None:
        if isinstance(strategy, str):
            strategy, *written = PLUS_OUTSIDE_BRACKETS.split(strategy)
            strategy, parts = _parse_strategy(strategy.strip()), (*written, *parts)
        chosen = tuple(parse_part(part) if isinstance(part, str) else part for part in parts)
        for part in (strategy, *chosen):
            if not isinstance(part, Part) or (part.role == "strategy") != (part is strategy):
                raise CuefitError(
                    f"An observer is one strategy, then parts; {part!r} does not fit."
                )
        object.__setattr__(self, "strategy", strategy)
        object.__setattr__(self, "parts", tuple(dict.fromkeys(chosen)))
        for part in self.parts:
            if for_all_cues(part) != self.part(type(part), part.role):
                raise CuefitError(
                    f"{self.name} has two parts for its {part.role}. Keep one, or fit two models."
                )

    @property
    def all_parts(self) -> tuple[Part, ...]:
        return (self.strategy, *self.parts)

    @property
    def name(self) -> str:
        """The text that `Observer(text)` reads back as this model."""
        return "+".join(part.name for part in self.all_parts)

    def __repr__(self) -> str:
        return f"Observer({self.name!r})"

    def with_parts(self, *parts: str | Part) -> "Observer":
        """This observer with further parts."""
        return Observer(self.strategy, *self.parts, *parts)

    def part(self, kind: type[AnyPart], role: str | None = None) -> AnyPart | None:
        """The part in the role of `kind`, whichever cues it is meant for."""
        found = (part for part in self.parts if part.role == (role or kind.role))
        return cast("AnyPart | None", next(map(for_all_cues, found), None))

    def has(self, kind: type[Part]) -> bool:
        return any(isinstance(part, kind) for part in self.parts)


def for_all_cues(part: AnyPart) -> AnyPart:
    """Kernels apply a part to every cue; the cues it is not meant for get neutral values."""
    return replace(part, cue=None) if hasattr(part, "cue") else part  # type: ignore[call-arg]


def as_observer(model: str | Observer) -> Observer:
    """A model given by name, or as it is."""
    return model if isinstance(model, Observer) else Observer(model)


def _parse_strategy(text: str) -> Strategy:
    if text.lower().startswith("only_"):
        return Only(text[len("only_") :])
    tag = text.lower().replace("-", "_")
    if tag.partition("(")[0] in part_tags(strategies=False):
        raise CuefitError(f"A model begins with its strategy, as in averaging+{text}.")
    if tag not in part_tags(strategies=True):
        raise unknown("model", text, part_tags(strategies=True))
    strategy = strategy_named(tag)
    assert isinstance(strategy, Strategy)
    return strategy
