"""Starting Streamlit so that it neither listens to nor talks to any other machine."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cuefit.errors import missing_extra
from cuefit.io.limits import LIMITS

LOOPBACK = "127.0.0.1"
# Given as flags, these outrank the user's own config.toml and environment.
SETTINGS: dict[str, Any] = {
    "server.address": LOOPBACK,
    "server.allowedHosts": [LOOPBACK, "localhost"],
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.showEmailPrompt": False,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": LIMITS["bytes"] // 10**6,
    "browser.serverAddress": LOOPBACK,
    "browser.gatherUsageStats": False,
    "client.toolbarMode": "minimal",
    "client.showErrorLinks": False,
    "runner.magicEnabled": False,
    # A full collection after each run takes longer than the redraw itself.
    "runner.postScriptGC": False,
    "theme.base": "light",
    "theme.primaryColor": "#0072B2",
}


def serve(port: int | None = None, browser: bool = True) -> None:
    """Run the app until it is interrupted, on `port` or else the first free one from 8501."""
    if find_spec("streamlit") is None:
        raise missing_extra("app", "The app")
    from streamlit import net_util
    from streamlit.web import bootstrap

    # To judge a request from a foreign page, Streamlit asks a public service for this machine's
    # address. No setting turns that off, and here the only address is the loopback.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: LOOPBACK  # type: ignore[assignment]
    flags = SETTINGS | {"server.port": port, "server.headless": not browser}
    bootstrap.load_config_options(flags)
    bootstrap.run(str(Path(__file__).with_name("main.py")), False, [], flags)
