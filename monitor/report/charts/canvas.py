"""A small SVG writer. Lengths are in points, from the top left."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import Literal

from monitor.report import formats

Point = tuple[float, float]

# As in report.css.
INK = "#16263a"
MUTED = "#5d6b7a"
RULE = "#dfe4e9"
NOW = "#1d4f7c"
LAUNCH = "#a3b0bd"
LIGHTS = {
    "green": "#2b7a55",
    "amber": "#d08a00",
    "red": "#b92d2b",
    "insufficient": "#7b8794",
    "not_due": "#b9c2cb",
}
FULL_WIDTH = 493
FONT_SIZE = 7.0


def text_width(text: str) -> float:
    return formats.width(text) * FONT_SIZE * 0.52


class Canvas:
    """WeasyPrint pays for each element and each letter, so shapes that look alike share a path."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._elements: list[str] = []

    def lines(
        self, lines: Iterable[Iterable[Point]], colour: str, width: float = 0.5, dash: str = ""
    ) -> None:
        if path := "".join(_path(line) for line in lines):
            dashes = f' stroke-dasharray="{dash}"' if dash else ""
            self._elements.append(
                f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width:.2f}"'
                f' stroke-linejoin="round"{dashes}/>'
            )

    def shape(self, corners: Iterable[Point], colour: str) -> None:
        self._elements.append(f'<path d="{_path(corners)}Z" fill="{colour}"/>')

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        self._elements.append(
            f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
            f' fill="{colour}"/>'
        )

    def dot(self, at: Point, radius: float, colour: str) -> None:
        self._elements.append(
            f'<circle cx="{at[0]:.1f}" cy="{at[1]:.1f}" r="{radius:.1f}" fill="{colour}"/>'
        )

    def text(
        self,
        at: Point,
        text: str,
        anchor: Literal["start", "middle", "end"] = "start",
        colour: str = MUTED,
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """`at` is level with the middle of the letters. Upright text reads from the bottom."""
        x, y = at
        turn = f' transform="rotate(-90 {x:.1f} {y:.1f})"' if upright else ""
        weight = ' font-weight="600"' if bold else ""
        self._elements.append(
            f'<text x="{x:.1f}" y="{y + FONT_SIZE / 3:.1f}" text-anchor="{anchor}"'
            f' fill="{colour}"{weight}{turn}>{escape(formats.printable(text))}</text>'
        )

    def uri(self) -> str:
        width, height = f"{self.width:.0f}", f"{self.height:.0f}"
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt"'
            f' viewBox="0 0 {width} {height}" font-family="Report Sans,Arial,sans-serif"'
            f' font-size="{FONT_SIZE}">{"".join(self._elements)}</svg>'
        )
        return "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()


def _path(points: Iterable[Point]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)
