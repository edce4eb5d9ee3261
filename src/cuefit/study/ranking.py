"""The one order of a result's models, whose first is the leading model everywhere."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cuefit.study.result import Result


def ranked_models(result: Result) -> list[str]:
    """The models, from the most frequent among subjects; the summed evidence breaks ties."""
    table = result.comparison.assign(summed=result.evidence.by_fit.sum().to_numpy())
    table["frequency"] = table["frequency"].round(2)
    return table.sort_values(["frequency", "summed"], ascending=False)["model"].tolist()
