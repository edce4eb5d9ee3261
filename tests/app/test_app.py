import socket

import pytest
from streamlit import config, net_util
from streamlit.web import bootstrap
from streamlit.web.server.server_util import is_url_from_allowed_origins

from cuefit.app import serve
from cuefit.app.workspace import Run, Workspace
from cuefit.cli import main


def test_the_server_is_private_whatever_the_user_configured(monkeypatch, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/config.toml").write_text(
        '[server]\naddress = "0.0.0.0"\nenableCORS = false\n[browser]\ngatherUsageStats = true\n'
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bootstrap, "run", lambda *arguments: None)
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: pytest.fail("an address was looked up"))
    monkeypatch.setattr(socket, "socket", lambda *arguments: pytest.fail("a socket was opened"))
    serve(browser=False)
    assert config.get_option("server.address") == "127.0.0.1"
    assert config.get_option("browser.gatherUsageStats") is False
    assert not is_url_from_allowed_origins("https://elsewhere.example")


def test_a_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setattr("cuefit.app.server.find_spec", lambda name: None)
    assert main(["app"]) == 2
    assert 'pip install ".[app]"' in capsys.readouterr().err


def test_uploads_stay_in_their_folder_which_goes_with_them():
    workspace = Workspace({"../../out.csv": b"1", "..": b"2", r"C:\x.csv": b"3"})
    root = workspace.root
    assert {path.resolve().parent for path in workspace.files} == {(root / "data").resolve()}
    del workspace
    assert not root.exists()


def test_a_failed_run_keeps_its_message():
    run = Run(Workspace({"t.csv": b"stim_a,resp_a\n1,1.5\n2,2.7\n"}), {"fix": ["nonsense"]})
    run._thread.join()
    assert run.report is None and "NAME=VALUE" in str(run.error)
