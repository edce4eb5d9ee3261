import os
import shutil
import socket
import subprocess
import sys
import time

import pytest

QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1400,2600"
)


@pytest.fixture(scope="module")
def programs():
    found = shutil.which("chromium"), shutil.which("chromedriver")
    if not all(found):
        pytest.skip("chromium and chromedriver are not on PATH")
    return found


@pytest.fixture(scope="module")
def port(programs, tmp_path_factory):
    """The port of a running `cuefit app`, whose user asked Streamlit for the opposite settings."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "cuefit", "app", "--no-browser", "--port", str(port)]
    environment = os.environ | {"STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true"}
    server = subprocess.Popen(command, cwd=tmp_path_factory.mktemp("server"), env=environment)
    try:
        while not listening(port):
            assert server.poll() is None, "the app did not start"
            time.sleep(0.2)
        yield port
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def browser(programs, port, tmp_path):
    """Chromium on the app's first page. It downloads into `tmp_path`, and logs its requests."""
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*QUIET.split(), *["--no-sandbox"] * as_root]:
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    options.set_capability("goog:loggingPrefs", {"performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(programs[1])) as driver:
        driver.get(f"http://127.0.0.1:{port}")
        yield driver


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
