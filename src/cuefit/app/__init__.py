"""The app: fitting without code, and sliders on the observer."""

from cuefit.app.server import serve

__all__ = ["serve"]
