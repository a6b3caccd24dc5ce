"""Charts that a page holds in itself, as data URLs."""

import base64
import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOUR = "#1f6f8b"


def chart(**properties: object) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.set(**properties)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def data_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
