"""A result as a notebook shows it."""

from html import escape

from cuefit.study.cautions import cautions
from cuefit.study.findings import findings
from cuefit.study.ranking import ranked_models
from cuefit.study.result import Result

SHOWN = ["model", "frequency", "protected_exceedance", "relative_bic", "wins"]


def as_html(result: Result) -> str:
    """The finding, the comparison and the leading model's parameters. It draws no figure."""
    ranked = ranked_models(result)
    comparison = result.comparison[SHOWN].set_index("model").loc[ranked]
    parameters = result.parameters_of(ranked[0])
    if parameters["parameter"].is_unique:
        table = parameters.set_index("parameter")[["estimate", "lower", "upper", "status"]]
    else:
        table = parameters.groupby("parameter", sort=False)["estimate"].agg(
            ["median", "min", "max"]
        )
    if len(result.evidence.by_subject) == 1:
        comparison = comparison[["relative_bic"]]
    sentences = [*result.notes, *findings(result), *cautions(result)]
    return "".join(
        [
            *(f"<p>{escape(sentence)}</p>" for sentence in sentences),
            comparison.to_html(float_format="{:.3f}".format, border=0),
            f"<p>Parameters of {escape(ranked[0])}:</p>",
            table.to_html(float_format="{:.3g}".format, na_rep="", border=0),
        ]
    )
