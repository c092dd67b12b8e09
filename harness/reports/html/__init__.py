"""One offline page."""

from harness.reports.html.page import render

__all__ = ["render"]
