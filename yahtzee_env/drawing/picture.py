"""A scene in pixels: dice on a table, and the card beside them."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from yahtzee_env.drawing.scene import PIPS, MatchScene, Scene

WIDTH, HEIGHT, MARGIN = 768, 448, 24
DIE, DIE_GAP, DICE_TOP, LIFT = 78, 14, 128, 22
CARD_LEFT = 512
ROW_HEIGHT = 24
MATCH_HEAD = 160
CARDS_A_ROW = 4
FELT, PAPER, INK, FAINT, RULE = "#17523f", "#fbf8ef", "#1d2327", "#8d9296", "#e2dccb"
GOLD, CHALK, SHADE = "#ffd257", "#cfe5db", "#efe9d8"


def pixels(scene: Scene | MatchScene) -> NDArray[np.uint8]:
    return np.array(picture(scene) if isinstance(scene, Scene) else match_picture(scene))


def picture(scene: Scene, title: str = "", notes: Sequence[tuple[str, str]] = ()) -> Image.Image:
    """The scene, with a title above the dice and (label, text) notes below them."""
    image = Image.new("RGB", (WIDTH, HEIGHT), FELT)
    draw = ImageDraw.Draw(image)
    draw.text((MARGIN, MARGIN), _fitted(title or str(scene.card.rules), 16), CHALK, _font(16))
    draw.text((MARGIN, MARGIN + 24), scene.status, "white", _font(26))
    _draw_dice(image, scene, DICE_TOP)
    for line, (label, text) in enumerate(notes):
        baseline = DICE_TOP + DIE + 72 + 40 * line
        draw.text((MARGIN, baseline), label, CHALK, _font(16), anchor="ls")
        draw.text((MARGIN + 130, baseline), text, "white", _font(22), anchor="ls")
    _draw_card(draw, scene, CARD_LEFT, MARGIN)
    return image


def match_picture(match: MatchScene) -> Image.Image:
    """The dice, and below them every seat's card."""
    scenes = match.scenes
    pitch = WIDTH - CARD_LEFT  # from one card's left edge to the next one's
    columns = min(max(len(scenes), 2), CARDS_A_ROW)
    rows = math.ceil(len(scenes) / CARDS_A_ROW)
    image = Image.new("RGB", (columns * pitch + MARGIN + 8, MATCH_HEAD + rows * HEIGHT), FELT)
    draw = ImageDraw.Draw(image)
    draw.text((MARGIN, MARGIN), match.status, "white", _font(22))
    _draw_dice(image, scenes[match.seat], MATCH_HEAD - DIE - 16)
    for seat, (name, scene) in enumerate(zip(match.names, scenes, strict=True)):
        left, top = MARGIN + pitch * (seat % CARDS_A_ROW), MATCH_HEAD + HEIGHT * (seat // CARDS_A_ROW)
        draw.text((left + 4, top), name, GOLD if seat == match.seat else CHALK, _font(18))
        _draw_card(draw, scene, left, top + MARGIN + 4)
    return image


def _draw_dice(image: Image.Image, scene: Scene, top: int) -> None:
    draw = ImageDraw.Draw(image)
    pitch = min(DIE + DIE_GAP, (CARD_LEFT - 2 * MARGIN + DIE_GAP) // max(len(scene.dice), 1))
    side = pitch - DIE_GAP
    for place, (face, held) in enumerate(zip(scene.dice, scene.held, strict=True)):
        left = MARGIN + place * pitch
        die = _die(face, held, side)
        image.paste(die, (left, top - LIFT * held), die)
        if held:
            draw.text((left + side / 2, top + side - 6), "held", GOLD, _font(16), anchor="mm")


def _draw_card(draw: ImageDraw.ImageDraw, scene: Scene, left: int, edge: int) -> None:
    rows = scene.rows()
    height = min(ROW_HEIGHT, (HEIGHT - 2 * MARGIN - 12) // len(rows))
    right = left + WIDTH - MARGIN - CARD_LEFT
    top = edge + 8
    draw.rounded_rectangle((left, edge, right, top + height * len(rows) + 8), 10, PAPER)
    for label, value, kind in rows:
        if fill := {"chosen": GOLD, "bonus": SHADE}.get(kind):
            draw.rectangle((left, top, right, top + height), fill)
        if top > edge + 8:
            draw.line((left + 12, top, right - 12, top), INK if kind == "total" else RULE)
        font = _font(18 if kind == "total" else 15)
        middle = top + height // 2 + 1
        draw.text((left + 14, middle), label, INK, font, anchor="lm")
        draw.text((right - 14, middle), value, FAINT if kind == "open" else INK, font, anchor="rm")
        top += height


@cache
def _die(face: int, held: bool, side: int) -> Image.Image:
    size = side * 4  # drawn large and shrunk, since Pillow does not smooth shapes
    image = Image.new("RGBA", (size, size))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((0, 0, size - 1, size - 1), size // 6, GOLD if held else "white")
    for row, column in PIPS[face]:
        x, y, radius = size * (column + 1) / 4, size * (row + 1) / 4, size / 11.5
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), INK)
    return image.reduce(4)


def _fitted(text: str, size: int) -> str:
    """Cut the start off a text until it fits the space beside the card."""
    text = text[-100:]
    while _font(size).getlength(text) > CARD_LEFT - 2 * MARGIN:
        text = "..." + text[4:]
    return text


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
