"""Figures by name, and the self-contained page that gathers them."""

import base64
import os
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from .style import Plate, png_of

# Under one class, since a notebook shows it within its own page.
CSS = """
.tercet { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 62em;
          margin: auto; padding: 1em; overflow-wrap: anywhere }
.tercet img { max-width: 100%; height: auto }
.tercet figure { margin: 2.5em 0 }
.tercet figcaption { color: #555; max-width: 48em }
.tercet table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1em 0 }
.tercet th, .tercet td { padding: .2em .7em; text-align: right; border-bottom: 1px solid #ddd }
.tercet tr > :nth-child(-n+2) { text-align: left }
.tercet .verdict { padding: .5em 1em; border-left: 5px solid #2e8540; background: #eef7f0 }
.tercet .unreliable { border-color: #c0143c; background: #fcecef }
"""


class Report(Mapping[str, Figure]):
    """Matplotlib figures by name, such as "corner". A notebook shows the whole report."""

    def __init__(self, title: str, opening_html: str, plates: Sequence[Plate]) -> None:
        self._title = title
        self._opening_html = opening_html
        self._plates = {plate.name: plate for plate in plates}

    def __getitem__(self, name: str) -> Figure:
        return self._plates[name].figure

    def __iter__(self) -> Iterator[str]:
        return iter(self._plates)

    def __len__(self) -> int:
        return len(self._plates)

    def __repr__(self) -> str:
        return f"<Report of {self._title}: {', '.join(self)}>"

    def html(self) -> str:
        """One page, which needs no other file and runs no script."""
        return self._page(self._images())

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Writes NAME.png for each figure, and report.html. Returns their paths."""
        images = self._images()
        files = {Path(folder, f"{name}.png"): image for name, image in images.items()}
        files[Path(folder, "report.html")] = self._page(images).encode()
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
        return list(files)

    def _repr_html_(self) -> str:
        return self._body(self._images())

    def _images(self) -> dict[str, bytes]:
        return {name: png_of(figure) for name, figure in self.items()}

    def _page(self, images: Mapping[str, bytes]) -> str:
        return (
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(self._title)}</title></head>\n"
            f"<body>{self._body(images)}</body></html>\n"
        )

    def _body(self, images: Mapping[str, bytes]) -> str:
        figures = "".join(
            f'\n<figure><img alt="{escape(plate.title)}" '
            f'width="{round(105 * plate.figure.get_figwidth())}" '
            f'src="data:image/png;base64,{base64.b64encode(images[name]).decode()}">'
            f"<figcaption>{escape(plate.caption)}</figcaption></figure>"
            for name, plate in self._plates.items()
        )
        # The second class keeps a notebook's MathJax away from dollars in names.
        return (
            f'<style>{CSS}</style><div class="tercet tex2jax_ignore mathjax_ignore">'
            f"<h1>{escape(self._title)}</h1>{self._opening_html}{figures}</div>"
        )


class Markup(str):
    """A table's cell that is HTML already."""


def bullets(items: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>" if items else ""


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        marked = (cell if isinstance(cell, Markup) else escape(cell) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in marked)}</tr>\n"

    return f"<table>{line('th', head)}{''.join(line('td', row) for row in rows)}</table>"
