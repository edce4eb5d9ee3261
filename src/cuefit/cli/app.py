"""`cuefit app`: the same work in a browser."""

from typing import Annotated

from cyclopts import Parameter, validators

from cuefit.app import serve

Port = Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=65535))]


def app(*, port: Port = None, no_browser: bool = False) -> None:
    """Open the app, which only this computer can reach. Stop it with Ctrl+C.

    Parameters
    ----------
    port
        The port to listen on; by default the first free one from 8501.
    no_browser
        Print the address, and open no browser.
    """
    serve(port, browser=not no_browser)
