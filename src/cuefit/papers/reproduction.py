"""What reproducing a paper gives: tables, figures and a page that shows them."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from jinja2 import Environment
from matplotlib.figure import Figure

from cuefit.errors import CuefitError
from cuefit.io import write_atomically, write_table
from cuefit.plots.save import save_figure

Announce: TypeAlias = Callable[[str], None]


@dataclass(frozen=True)
class Reproduction:
    """`tables` and `figures` by file name. `headlines` captions the tables to show first."""

    title: str
    notes: list[str]
    tables: dict[str, pd.DataFrame]
    figures: dict[str, Figure]
    headlines: dict[str, str]

    def save(self, out: str | Path) -> None:
        """Write CSV and PNG files and `report.html` into a new folder: all of them, or none."""
        out = Path(out).absolute()
        refuse_occupied(out)
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".cuefit-") as scratch:
            folder = Path(scratch) / "results"
            for name, table in self.tables.items():
                write_table(table, folder / f"{name}.csv")
            for name, figure in self.figures.items():
                save_figure(figure, folder / f"{name}.png")
            write_atomically(folder / "report.html", self._page())
            if out.exists():
                out.rmdir()
            folder.rename(out)

    def summary(self) -> str:
        """The notes and headline tables, as plain text."""
        tables = [
            f"{caption}\n{self.shown(name).to_string(index=False)}"
            for name, caption in self.headlines.items()
        ]
        return "\n\n".join([self.title, *tables, *self.notes])

    def shown(self, name: str) -> pd.DataFrame:
        """A table for reading, as text: each value stands with its SE or SD."""
        table = self.tables[name].drop(columns="data", errors="ignore")
        text = table.map(lambda cell: f"{cell:.2f}" if isinstance(cell, float) else str(cell))
        if "p" in table:
            text["p"] = table["p"].map("{:.2g}".format)
        text = text.mask(table.isna(), "")
        for spread in table.filter(regex="_s[de]$"):
            if spread[:-3] in table:
                text[spread[:-3]] += (" ± " + text.pop(spread)).where(table[spread].notna(), "")
        return text

    def _page(self) -> str:
        template = files("cuefit.papers").joinpath("report.html.jinja").read_text("utf-8")
        return Environment(autoescape=True).from_string(template).render(result=self)


def refuse_occupied(out: Path) -> None:
    """Results go into a folder that is new or empty, so that nothing is overwritten."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise CuefitError(f"{out} exists already and is not empty. Choose another --out.")
