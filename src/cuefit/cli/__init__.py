"""The `cuefit` command: one module for each subcommand, imported only when it runs."""

import gc
import io
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from cuefit import __version__
from cuefit.errors import CuefitError

# Each name is a function of that name in cli/<name>.py. It may return an exit status.
COMMANDS: dict[str, str] = {
    "fit": "Fit models to each subject's trials, and compare them.",
    "check": "Show what is understood of a file, and write a study.toml.",
    "compare": "Compare fitted models across subjects.",
    "report": "Rebuild the report of a results folder.",
    "app": "Fit and explore in a browser, without code.",
    "recover": "Measure how well a design recovers parameters and models.",
    "sample": "Sample a posterior, for each subject or for the population.",
    "simulate": "Simulate an observer on a design.",
    "example": "Write a small simulated study.",
    "design": "Write a seeded, shuffled trial schedule.",
    "saccades": "Turn eye traces into a trial table.",
    "reproduce": "Run a paper's whole analysis: mohl2020 or huo2023.",
}
REFUSED, INTERRUPTED = 2, 130


def build_app() -> App:
    app = App(
        name="cuefit",
        help="Fit and compare Bayesian causal inference models of multisensory perception.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name, summary in COMMANDS.items():
        app.command(f"cuefit.cli.{name}:{name}", name=name, help=summary)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status. What users can mend shows no traceback."""
    # Importing and drawing make many objects and little garbage; seeking it often costs a quarter.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # any subject's name prints in any locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return build_app()(arguments, exit_on_error=False) or 0
    except CycloptsError:
        return REFUSED
    except (CuefitError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
