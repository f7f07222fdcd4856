"""Lines, markers and text on a Pillow image, measured in points from its top left corner."""

import io
import math
from collections.abc import Sequence
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from creditbench.assets import FOLDER

Point = tuple[float, float]
POINTS_AN_INCH = 72
INK = "#1B1F24"
# Pillow does not smooth edges, so the picture is drawn larger and then reduced.
_OVERSAMPLING = 3
_PIXELS_A_POINT = 2.5 * _OVERSAMPLING
_TEXT_POINTS = 7.2
_DASH_POINTS = 2.5
# Each marker is a regular polygon: its sides, and the degrees by which it is turned.
_MARKERS = ((24, 0), (4, 0), (4, 45), (3, 0), (3, 180), (3, 90), (3, 270), (5, 0))


@cache
def _font() -> ImageFont.FreeTypeFont:
    """Pillow's own font lacks accented letters, which the names of periods and scores may have."""
    return ImageFont.truetype(FOLDER / "fonts" / "DejaVuSans.ttf", _TEXT_POINTS * _PIXELS_A_POINT)


def text_width(text: str) -> float:
    """How wide one line of text is, in points."""
    return _font().getlength(text) / _PIXELS_A_POINT


def _pixels(point: Point) -> tuple[int, int]:
    return round(point[0] * _PIXELS_A_POINT), round(point[1] * _PIXELS_A_POINT)


class Pen:
    """Draws on a white picture of this width and height."""

    def __init__(self, width: float, height: float) -> None:
        self._image = Image.new("RGB", _pixels((width, height)), "white")
        self._draw = ImageDraw.Draw(self._image)

    def line(self, points: Sequence[Point], colour: str = INK, width: float = 0.7) -> None:
        """Join the points."""
        self._draw.line(list(map(_pixels, points)), colour, round(width * _PIXELS_A_POINT), joint="curve")

    def dashes(self, start: Point, end: Point, colour: str) -> None:
        """Join two points with a dashed line."""
        steps = max(round(math.dist(start, end) / _DASH_POINTS), 1)
        across = (end[0] - start[0]) / steps
        down = (end[1] - start[1]) / steps
        points = [(start[0] + step * across, start[1] + step * down) for step in range(steps + 1)]
        for step in range(0, steps, 2):
            self.line(points[step : step + 2], colour)

    def box(self, corner: Point, opposite: Point, colour: str) -> None:
        """Fill a rectangle."""
        corners = [corner, (corner[0], opposite[1]), opposite, (opposite[0], corner[1])]
        self._draw.polygon(list(map(_pixels, corners)), colour)

    def marker(self, centre: Point, symbol: int, colour: str) -> None:
        """Draw a marker. Symbol 0 is a dot."""
        sides, turn = _MARKERS[symbol % len(_MARKERS)]
        # The fewer its sides, the less of its circle a polygon fills.
        radius = (1.9 + 2 / sides) * _PIXELS_A_POINT
        self._draw.regular_polygon((_pixels(centre), radius), sides, turn, colour)

    def text(self, at: Point, text: str, anchor: str) -> None:
        """Write one line. `anchor` is Pillow's, such as "lm" for the middle of its left end."""
        self._draw.text(_pixels(at), text, INK, _font(), anchor)

    def upright_text(self, centre: Point, text: str) -> None:
        """Write one line from the bottom upwards."""
        letters = Image.new("L", _pixels((text_width(text) + 2, 2 * _TEXT_POINTS)))
        ImageDraw.Draw(letters).text((letters.width / 2, letters.height / 2), text, "white", _font(), "mm")
        turned = letters.transpose(Image.Transpose.ROTATE_90)
        x, y = _pixels(centre)
        self._image.paste(INK, (x - turned.width // 2, y - turned.height // 2), turned)

    def png(self) -> bytes:
        """The finished picture."""
        file = io.BytesIO()
        self._image.reduce(_OVERSAMPLING).save(file, "png")
        return file.getvalue()
