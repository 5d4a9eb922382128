"""Games with chosen dice, for a page to load."""

from tests.support import table_of


def entered(*turns, names=("Ana",), then=None, **fields):
    """A table after these turns, each its dice and box, like `66666 yahtzee`. `then` is the next roll."""
    table = table_of(*names, real_dice=True, **fields)
    agents = [seat.agent for seat in table.seats]
    for number in range(len(names)):  # a person's dice can be typed, and an agent's cannot
        table = table.with_seat(number, agent=None)
    for turn in turns:
        faces, box = turn.split()
        table = table.roll(faces).score(box)
    table = table.roll(then) if then else table
    for number, agent in enumerate(agents):
        table = table.with_seat(number, agent=agent)
    return table
