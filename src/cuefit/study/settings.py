"""Every option of a fit, defined once for Python, the command line and study.toml."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from cuefit.errors import CuefitError
from cuefit.io.options import Names, Options, Pairs, ReadOptions, Texts, listed, option

DEFAULT_FOLDS = 10
Interval = Annotated[
    tuple[float, float],
    BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value),
]


class ModelOptions(Options):
    """What is fitted, and how."""

    models: Texts = option(
        "A model to fit; by default those that suit the data.", takes="NAME...", flag="--model"
    )
    by: Names | None = option(
        "Fit each value of a column apart; by default each subject. 'none' pools all trials.",
        takes="COLUMN...",
    )
    fix: Pairs[float] = option("Hold a parameter at a value.", takes="NAME=VALUE...")
    bounds: Pairs[Interval] = option("Keep a parameter in a range.", takes="NAME=LOW,HIGH...")
    tie: Pairs[str] = option("Make a parameter equal to another.", takes="NAME=OTHER...")
    split: Pairs[str] = option(
        "Give a parameter a value for each level of a condition.", takes="NAME=COLUMN..."
    )
    independent_reports: bool = option("Score the reports of a trial as if independent.", False)
    score: Literal["all", "unity", "locations", "bisensory"] = option(
        "What enters the likelihood: all, unity, locations or bisensory.", "all", takes="WHAT"
    )
    starts: PositiveInt | None = option("Starting points for each fit.", takes="NUMBER")
    seed: NonNegativeInt | None = option("The seed of all that is drawn at random.", takes="NUMBER")


class AppraisalOptions(Options):
    """What is asked of each fit, beyond its estimates and their intervals."""

    folds: Annotated[int, Field(ge=2, le=1000)] | None = option(
        "Cross-validate in this many folds; 10 if the evidence is cv.", takes="NUMBER"
    )
    bootstrap: Annotated[int, Field(ge=20, le=100_000)] | None = option(
        "Add bootstrap intervals, from this many samples.", takes="NUMBER"
    )
    predictive_checks: bool = option(
        "Check each condition against the fit, and add the absolute goodness of fit.", False
    )


class ComparisonOptions(Options):
    """How fitted models are compared."""

    evidence: Literal["bic", "aic", "aicc", "laplace", "cv", "loo"] = option(
        "The measure of evidence: bic, aic, aicc, laplace, cv or, of posterior samples, loo.",
        "bic",
        takes="MEASURE",
    )
    families: Pairs[Names] = option(
        "A family of models to compare as one.", takes="NAME=MODEL,MODEL...", flag="--family"
    )


class RunOptions(Options):
    """Where the work is done and kept. No number depends on these."""

    out: Path | None = option("The results folder. An unfinished run resumes.", takes="DIR")
    overwrite: bool = option("Replace the results of other data or settings in it.", False)
    workers: PositiveInt | None = option("Cores to fit on; by default all.", takes="NUMBER")
    scheduler: str | None = option("Run on the Dask scheduler at this address.", takes="ADDRESS")


class Settings(RunOptions, ComparisonOptions, AppraisalOptions, ModelOptions, ReadOptions):
    """All that `cuefit fit` takes."""

    files: Annotated[list[Path], BeforeValidator(listed)] = option(
        "The files or folders of trials."
    )

    @classmethod
    def for_files(cls, files: Any, options: Mapping[str, Any]) -> Self:
        """The settings for data files, or those of a study.toml with `options` on top."""
        paths = [Path(file) for file in listed(files)]
        if not any(path.suffix.lower() == ".toml" for path in paths):
            return cls.of({**options, "files": paths})
        if len(paths) > 1:
            raise CuefitError("A study.toml names its own files. Give it alone.")
        stored = cls._from_toml(paths[0])
        return cls.of(stored | {name: v for name, v in options.items() if v is not None})

    @classmethod
    def _from_toml(cls, path: Path) -> dict[str, Any]:
        try:
            stored = cls.of(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except (OSError, ValueError) as error:
            raise CuefitError(f"{path}: {error}") from None
        return stored.given() | {
            "files": [path.parent / file for file in stored.files],
            "out": stored.out and path.parent / stored.out,
        }

    def part(self, *kinds: type[Options]) -> dict[str, Any]:
        """The given options of some kinds."""
        names = {name for kind in kinds for name in kind.model_fields}
        return {name: value for name, value in self.given().items() if name in names}

    def plain(self, folder: Path) -> dict[str, Any]:
        """The given options as JSON or TOML values, with paths as seen from `folder`."""
        return {name: _plain(value, folder) for name, value in self.given().items()}

    def to_toml(self, folder: str | Path = ".") -> str:
        """The text of a study.toml to be kept in `folder`, with unused options as comments."""
        given = self.plain(Path(folder))
        tables = {name: value for name, value in given.items() if isinstance(value, dict)}
        blocks = ["# Run this study with: cuefit fit study.toml\n"]
        for name, field in sorted(type(self).model_fields.items(), key=lambda f: f[0] not in given):
            if name not in tables:
                line = tomli_w.dumps({name: given[name]}) if name in given else f"# {name} =\n"
                blocks.append(f"# {field.description}\n{line}")
        return "\n".join([*blocks, tomli_w.dumps(tables)])


def _plain(value: Any, folder: Path) -> Any:
    if isinstance(value, Path):
        same_drive = value.resolve().drive == folder.resolve().drive
        seen = os.path.relpath(value.resolve(), folder.resolve()) if same_drive else value.resolve()
        return Path(seen).as_posix()
    if isinstance(value, dict):
        entries = {name: _plain(each, folder) for name, each in value.items()}
        return entries[""] if list(entries) == [""] else entries
    if isinstance(value, list | tuple):
        return [_plain(each, folder) for each in value]
    return value.pattern if isinstance(value, re.Pattern) else value
