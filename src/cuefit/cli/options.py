"""Command-line flags made from the options' one definition."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter
from pydantic.fields import FieldInfo

from cuefit.io import ReadOptions
from cuefit.io.options import Options
from cuefit.study.settings import AppraisalOptions, ComparisonOptions, ModelOptions, RunOptions

Command = TypeVar("Command", bound=Callable[..., Any])
GROUPS = {
    kind: Group(title, sort_key=place)
    for place, (kind, title) in enumerate(
        {
            ModelOptions: "Models",
            AppraisalOptions: "Checking",
            RunOptions: "Running",
            ComparisonOptions: "Comparing",
            ReadOptions: "Reading",
        }.items()
    )
}


def with_options(*kinds: type[Options]) -> Callable[[Command], Command]:
    """Give a command a flag for each field. Its `**options` get them as typed, or not at all."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        flags = [_flag(name, f, kind) for kind in kinds for name, f in kind.model_fields.items()]
        command.__signature__ = signature.replace(parameters=[*own, *flags])  # type: ignore[attr-defined]
        command.__annotations__.update({flag.name: flag.annotation for flag in flags})
        return command

    return decorate


def _flag(name: str, field: FieldInfo, kind: type[Options]) -> inspect.Parameter:
    extra: Any = field.json_schema_extra
    takes = extra["takes"]
    shape: Any = str if takes else bool
    if takes.endswith("..."):
        shape = list[str]
    elif " " in takes:
        shape = tuple[str, str]
    parameter = Parameter(
        name=extra["flag"],
        help=field.description,
        metavar=takes.removesuffix("...") or None,
        group=GROUPS.get(kind),
        json_list=False,
    )
    annotation = Annotated[shape | None, parameter]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
