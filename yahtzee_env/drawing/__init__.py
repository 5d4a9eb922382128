"""The dice and the card, as text and as pictures. Rich and Pillow are imported only when they draw."""

import warnings
from collections.abc import Sequence
from typing import Any

from yahtzee_env.card import Card
from yahtzee_env.drawing.scene import MatchScene, Scene
from yahtzee_env.position import Position


def render(mode: str | None, card: Card, position: Position) -> Any:
    """What an environment's `render` returns."""
    return _rendered(mode, Scene(card, position.dice, position.rolls_left))


def render_match(
    mode: str | None, names: Sequence[str], cards: Sequence[Card], seat: int, position: Position
) -> Any:
    """Every seat's card, and the dice of one."""
    return _rendered(mode, MatchScene(names, cards, seat, position.dice, position.rolls_left))


def _rendered(mode: str | None, scene: Scene | MatchScene) -> Any:
    if mode is None:
        warnings.warn("render() draws nothing without a render_mode, such as 'ansi'.", stacklevel=4)
        return None
    if mode == "rgb_array":
        from yahtzee_env.drawing.picture import pixels

        return pixels(scene)
    from yahtzee_env.drawing.text import plain_text, show

    return plain_text(scene) if mode == "ansi" else show(scene)
