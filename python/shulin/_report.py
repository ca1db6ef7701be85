"""The report on a fitted model, and its charts."""

import html
from os import PathLike

from . import _native
from ._errors import ShulinWarning, advice, warn_caller


class Report:
    """How good a model is, and why. It prints as its verdict, and a notebook shows the page."""

    verdict: str
    """How the model compares with using none."""
    warnings: list[str]
    charts: list[str]
    """The names that `plot` takes."""
    html: str

    def __init__(self, native: _native.Report) -> None:
        self._native = native
        self.verdict, self.charts = native.verdict, native.charts
        self.warnings = [advice(text) for _, text in native.warnings]
        self.html = native.html(self.warnings)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the page: one HTML file that needs no other, and no network."""
        _native.write_page(self.html, path)

    def to_svg(self, chart: str | None = None) -> str:
        """One of `charts`, or by default those of how good the model is, side by side."""
        return self._native.chart(chart)

    def plot(self, path: str | PathLike[str], chart: str | None = None) -> None:
        """Writes that to an `.svg` or `.png` file."""
        write_picture(self.to_svg(chart), path)

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *(f"warning: {text}" for text in self.warnings)])

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 720px; border: 1px solid #8886"
        return f'<iframe title="Report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def write_picture(svg: str, path: str | PathLike[str]) -> None:
    if warning := _native.write_svg(svg, path):
        warn_caller(warning, ShulinWarning)
