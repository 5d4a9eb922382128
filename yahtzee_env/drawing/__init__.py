"""The dice and the card, as text and as pictures. Rich and Pillow are imported only when they draw."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.card import Card
from yahtzee_env.drawing.scene import MatchScene, Scene
from yahtzee_env.position import Position

Frame = str | NDArray[np.uint8] | None  # text for "ansi", pixels for "rgb_array", and else nothing


def render(mode: str | None, card: Card, position: Position) -> Frame:
    """What an environment's `render` returns."""
    return _rendered(mode, Scene(card, position.dice, position.rolls_left))


def render_match(
    mode: str | None, names: Sequence[str], cards: Sequence[Card], seat: int, position: Position
) -> Frame:
    """What a match's `render` returns: every seat's card, and the dice of `seat`."""
    return _rendered(mode, MatchScene(names, cards, seat, position.dice, position.rolls_left))


def _rendered(mode: str | None, scene: Scene | MatchScene) -> Frame:
    if mode is None:
        warnings.warn("render() draws nothing without a render_mode, such as 'ansi'.", stacklevel=4)
        return None
    if mode == "rgb_array":
        from yahtzee_env.drawing.picture import pixels

        return pixels(scene)
    from yahtzee_env.drawing.text import plain_text, show

    if mode == "ansi":
        return plain_text(scene)
    show(scene)
    return None
