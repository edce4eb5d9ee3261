"""What recoveries and posterior samples share: they start from trials or from a finished fit,
and are kept in a folder of their own, by default inside the fit's."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import pandas as pd

from cuefit.errors import CuefitError, unknown
from cuefit.io import write_atomically, write_table
from cuefit.io.options import Options, listed
from cuefit.study.folder import RESULT, RUN, SUMMARY, claim, read_json, write_json
from cuefit.study.jobs import Progress
from cuefit.study.planning import read_study
from cuefit.study.result import Result, load
from cuefit.study.running import RunAll, job_runner
from cuefit.study.settings import AppraisalOptions, ModelOptions, Settings
from cuefit.trials import Trials

Own = TypeVar("Own", bound=Options)


class Source(NamedTuple):
    trials: Trials
    given: Settings
    result: Result | None
    out: Path | None


@dataclass(frozen=True, eq=False, repr=False)
class Sequel:
    """Each field that is a DataFrame is the CSV file of the same name."""

    KIND: ClassVar[str]
    TABLES: ClassVar[tuple[str, ...]]
    FILES: ClassVar[dict[str, str]] = {}
    """The file of each field that holds bytes."""

    notes: Sequence[str]
    run: dict[str, Any]

    def __repr__(self) -> str:
        return self.summary()

    def summary(self) -> str:
        raise NotImplementedError

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write a folder that `load` reads back."""
        with claim(Path(folder), self.run, overwrite, self.outputs()):
            self.write(Path(folder))

    @classmethod
    def outputs(cls) -> list[str]:
        tables = (f"{name}.csv" for name in cls.TABLES)
        return [f"{cls.KIND}.json", SUMMARY, *tables, *cls.FILES.values()]

    def write(self, folder: Path) -> None:
        """Write into a claimed folder. The file that marks it as finished comes last."""
        content = {each.name: getattr(self, each.name) for each in fields(self)}
        for name, file in self.FILES.items():
            write_atomically(folder / file, content.pop(name), replace=True)
        for name in self.TABLES:
            write_table(content[name], folder / f"{name}.csv", replace=True)
            content[name] = content[name].to_dict("list")
        write_atomically(folder / SUMMARY, self.summary() + "\n", replace=True)
        write_json(folder, self.outputs()[0], content, indent=None)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        content = read_json(folder, cls.outputs()[0])
        del content["format"]
        try:
            content |= {name: pd.DataFrame(content[name]) for name in cls.TABLES}
            content |= {name: (folder / file).read_bytes() for name, file in cls.FILES.items()}
            return cls(**content)
        except (KeyError, TypeError, ValueError, FileNotFoundError) as error:
            raise CuefitError(f"The {cls.KIND} in {folder} is damaged ({error!r}).") from None

    @classmethod
    def inside(cls, results: str | Path) -> Self | None:
        """The finished one in a results folder, unless it is of an earlier fit."""
        folder = Path(results) / cls.KIND
        if not ((folder / cls.outputs()[0]).is_file() and (folder.parent / RESULT).is_file()):
            return None
        found, fit = cls.load(folder), read_json(Path(results), RUN)
        same = found.run["fit"] in (None, _digest(fit)) and found.run["data"] == fit["data"]
        return found if same else None

    @classmethod
    def run_of(cls, source: Source, description: dict[str, Any]) -> dict[str, Any]:
        """What identifies a run, as it reads back from JSON."""
        fit = source.result and _digest(source.result.run)
        return json.loads(json.dumps({"kind": cls.KIND, "fit": fit, **description}))

    @classmethod
    def runner(
        cls,
        source: Source,
        run: dict[str, Any],
        executor: Executor | None,
        progress: Progress,
        cancel: threading.Event | None,
    ) -> AbstractContextManager[RunAll]:
        return job_runner(source.given, source.out, run, cls.outputs(), executor, progress, cancel)


def open_source(
    source: Any, options: dict[str, Any], own: type[Own], kind: str
) -> tuple[Source, Own]:
    """The trials and settings of a result, its folder, a study.toml or anything `fit` takes."""
    valid = [*own.model_fields, *Settings.model_fields]
    valid = [name for name in valid if name not in (*AppraisalOptions.model_fields, "families")]
    for name in options:
        if name not in valid:
            raise unknown("option", name, valid)
    asked = own.of({name: value for name, value in options.items() if name in own.model_fields})
    rest = {n: v for n, v in options.items() if n not in own.model_fields and v is not None}

    home, out = _results_folder(source), folder_for(source, rest, kind)
    result = load(home) if home else source if isinstance(source, Result) else None
    if result:
        inherited = result.settings.part(ModelOptions) | {"evidence": result.settings.evidence}
        source, rest = result.trials, inherited | rest
    trials, given = read_study(source, rest)
    return Source(trials, given.model_copy(update={"families": {}}), result, out), asked


def folder_for(source: Any, options: dict[str, Any], kind: str) -> Path | None:
    """`out`, or else a folder within the results that `source` is or, as a study.toml, names."""
    if options.get("out"):
        return Path(options["out"])
    home = _results_folder(source) or Settings.for_files(_paths(source), {}).out
    return home and home / kind


def _paths(source: Any) -> list[Path]:
    given = listed(source) if isinstance(source, str | Path | list | tuple) else []
    return [Path(each) for each in given if isinstance(each, str | Path)]


def _results_folder(source: Any) -> Path | None:
    paths = _paths(source)
    folders = [path for path in paths if (path / RUN).is_file()]
    if folders and len(paths) > 1:
        raise CuefitError(f"{folders[0]} is a results folder. Give it alone.")
    if folders and (kind := read_json(folders[0], RUN).get("kind")):
        raise CuefitError(
            f"{folders[0]} holds a {kind}. Give the folder with the {RESULT} of a fit."
        )
    return folders[0] if folders else None


def _digest(run: dict[str, Any]) -> str:
    plain = json.loads(json.dumps({name: v for name, v in run.items() if name != "format"}))
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
