"""Downloads, against a server of our own on the loopback address."""

import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread
from types import SimpleNamespace

import pytest

from cuefit.errors import CuefitError
from cuefit.io.download import download
from cuefit.papers.mohl2020 import data

CONTENT = b"eye traces"
CHECKSUMS = {"a.mat": hashlib.sha256(CONTENT).hexdigest()}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder, requests = tmp_path / "served", []
    folder.mkdir()
    (folder / "a.mat").write_bytes(CONTENT)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as http:
        Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{http.server_port}/"
        yield SimpleNamespace(url=url, folder=folder, requests=requests)
        http.shutdown()


def test_a_file_is_fetched_once_and_again_only_if_damaged(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CUEFIT_DATA", str(tmp_path / "cache"))
    [path] = download(server.url, CHECKSUMS, "study")
    assert download(server.url, CHECKSUMS, "study") == [tmp_path / "cache" / "study" / "a.mat"]
    assert server.requests == ["/a.mat"]
    path.write_bytes(b"damaged")
    download(server.url, CHECKSUMS, "study")
    assert (path.read_bytes(), len(server.requests)) == (CONTENT, 2)


def test_a_wrong_checksum_leaves_nothing_behind(server, tmp_path):
    (server.folder / "a.mat").write_bytes(b"something else")
    with pytest.raises(CuefitError, match="expected checksum"):
        download(server.url, CHECKSUMS, "study", tmp_path)
    assert not list((tmp_path / "study").iterdir())


def test_a_missing_file_names_the_remedy(server, tmp_path):
    with pytest.raises(CuefitError, match=r"Could not fetch .*H02.*--data"):
        data.fetch(server.url, tmp_path)


def test_mohls_files_pass_their_stored_checksums(server, shared, tmp_path, monkeypatch):
    listed = (shared / "data" / "mohl2020" / "checksums.txt").read_text().splitlines()
    assert [f"{name}_tidy.mat {digest}" for name, digest in data.CHECKSUMS.items()] == listed
    raw = sorted((shared / "data" / "mohl2020" / "raw").iterdir())
    for file in raw:
        (server.folder / file.name).symlink_to(file)
    names = [file.name.removesuffix("_tidy.mat") for file in raw]
    monkeypatch.setattr(data, "CHECKSUMS", {name: data.CHECKSUMS[name] for name in names})
    monkeypatch.setattr(data, "fetch", partial(data.fetch, server.url, tmp_path))
    trials, _ = data.load()
    assert sorted(set(trials.labels("session"))) == names
    assert set(trials.labels("species")) == {"human", "monkey"}
