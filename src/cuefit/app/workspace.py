"""One visitor's files, and a fit that runs while the page stays alive."""

import re
import shutil
import threading
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from cuefit import study
from cuefit.report import Report
from cuefit.study.folder import JOBS, REPORT

DATA, RESULTS = "data", "results"


class Workspace:
    """A temporary folder of data files, removed when nothing refers to it any more."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._directory = TemporaryDirectory(prefix="cuefit-")
        self.root = Path(self._directory.name)
        (self.root / DATA).mkdir()
        self.files = [self.root / DATA / safe_name(name) for name in files]
        for path, content in zip(self.files, files.values(), strict=True):
            path.write_bytes(content)


class Run:
    """`cuefit fit` on a copy of a workspace, in a thread of its own."""

    def __init__(self, data: Workspace, options: Mapping[str, Any]) -> None:
        self.source, self.options = data, dict(options)
        self.done, self.total = 0, 0
        self.cancel = threading.Event()
        self.report: Report | None = None
        self.error: Exception | None = None
        self._space = Workspace({path.name: path.read_bytes() for path in data.files})
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def archive(self) -> bytes:
        """The data, the results and the figures. Its `results/study.toml` repeats the fit."""
        assert self.report
        self.report.save_figures(self._space.root / RESULTS / "figures", replace=True)
        content = BytesIO()
        with ZipFile(content, "w", ZIP_DEFLATED) as archive:
            for path in sorted(self._space.root.rglob("*")):
                if path.is_file() and path.name != ".lock":
                    archive.write(path, path.relative_to(self._space.root))
        return content.getvalue()

    def _work(self) -> None:
        out, options = self._space.root / RESULTS, dict(self.options)
        models = options.pop("models", None)
        try:
            result = study.fit(
                self._space.files,
                models,
                progress=self._count,
                cancel=self.cancel,
                out=out,
                **options,
            )
            shutil.rmtree(out / JOBS)
            report = Report(result)
            report.save(out / REPORT)
            self.report = report
        except Exception as error:  # The page raises it again, where it can be shown.
            self.error = error

    def _count(self, done: int, total: int) -> None:
        self.done, self.total = done, total


def safe_name(name: str) -> str:
    """An uploaded file's name, without anything that could lead out of its folder."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", name)[-120:] or "_"
