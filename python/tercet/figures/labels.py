"""Parameters' LaTeX labels, as far as matplotlib can set them."""

import base64
import io
from collections.abc import Mapping
from functools import cache
from html import escape

from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser, math_to_image

from .style import literal

Labels = Mapping[str, str]


def label_of(name: str, labels: Labels | None, longest: int = 24) -> str:
    """Text for matplotlib: the label, or else the name."""
    label = (labels or {}).get(name)
    if label and "$" not in label:
        return literal(label, 2 * longest)
    return label if label and _can_be_set(label) else literal(name, longest)


def label_in_html(name: str, labels: Labels) -> str:
    """Mathematics is an image, since the report runs no script. Empty if there is no label."""
    label = labels.get(name, "")
    if "$" not in label or not _can_be_set(label):
        return escape(label)
    image = io.BytesIO()
    depth = math_to_image(label, image, FontProperties(size=11), dpi=300, format="svg")
    return (
        f'<img alt="{escape(label)}" style="vertical-align: {-depth:.1f}pt" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}">'
    )


@cache
def _can_be_set(label: str) -> bool:
    # An odd dollar would pair up with one of the text around the label.
    if not label.isprintable() or (label.count("$") - label.count(r"\$")) % 2:
        return False
    try:
        MathTextParser("path").parse(label)
    except (ValueError, RecursionError):
        return False
    return True
