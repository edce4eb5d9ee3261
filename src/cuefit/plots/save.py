"""Writing a figure whole, in the format that its file name asks for."""

from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure

from cuefit.errors import unknown
from cuefit.io import write_atomically

FORMATS = ("png", "pdf", "svg")


def save_figure(figure: Figure, path: str | Path, dpi: int = 130, replace: bool = False) -> None:
    """Save as PNG, PDF or SVG, and unless `replace`, refuse to change a file that exists."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise unknown("figure format", suffix, FORMATS)
    image = BytesIO()
    figure.savefig(image, format=suffix, dpi=dpi)
    write_atomically(path, image.getvalue(), replace=replace)
