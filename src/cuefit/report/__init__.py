"""A result as one self-contained HTML page."""

from cuefit.report.page import Report, write_report

__all__ = ["Report", "write_report"]
