"""The examples of every page run, in order, in an empty folder, and the site builds."""

import os
import re
import subprocess
import sys
import textwrap
from itertools import groupby
from pathlib import Path

import pytest

pytestmark = pytest.mark.docs
ROOT = Path(__file__).resolve().parents[1]
# A fence with anything after its language, such as title="needs your data", is not run.
BLOCK = re.compile(r"^( *)```(python|bash)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in sorted(ROOT.glob("docs/**/*.md")) if BLOCK.search(page.read_text("utf-8"))
]


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "MPLBACKEND": "agg"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    """The page becomes one script, so that its Python blocks share their names."""
    lines = ["import subprocess as _subprocess"]
    blocks = BLOCK.findall(page.read_text("utf-8"))
    for language, alike in groupby(blocks, key=lambda block: block[1]):
        code = "\n".join(textwrap.dedent(block[2]) for block in alike)
        shell = f"_subprocess.run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"
        lines.append(code if language == "python" else shell)
    (script := tmp_path / "examples.py").write_text("\n".join(lines), "utf-8")
    (folder := tmp_path / "empty").mkdir()
    run([sys.executable, script], folder)


def test_the_site_builds_with_every_page_and_no_broken_link(tmp_path):
    pytest.importorskip("mkdocs", reason="the docs extra is not installed")
    run([sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path], ROOT)
    assert "--independent-reports" in (tmp_path / "command-line/index.html").read_text("utf-8")
    assert "plot_distributions" in (tmp_path / "python/index.html").read_text("utf-8")
