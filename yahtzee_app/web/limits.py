"""What the server refuses, and how. docs/server.md states each limit."""

from collections import OrderedDict
from time import monotonic

BODY_BYTES = 4096  # but for a saved game, which has the limit of its file
CONNECTIONS = 4000  # of any kind
LIVE_IN_ALL, LIVE_AN_ADDRESS, LIVE_A_TABLE = 2000, 500, 100  # open pages
UNFINISHED_A_BROWSER = 250
TABLES = 200_000
REMEMBERED = 50_000  # clients, for each rate


class RefusedError(Exception):
    """A request that changes nothing, with its HTTP status and a line for the player."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Rate:
    """A token bucket for each client."""

    def __init__(self, a_second: float, burst: int, message: str) -> None:
        self._a_second = a_second
        self._burst = burst
        self._message = message
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, client: str) -> None:
        now = monotonic()
        left, then = self._buckets.pop(client, (self._burst, now))
        left = min(left + (now - then) * self._a_second, self._burst)
        self._buckets[client] = left - (left >= 1), now
        if len(self._buckets) > REMEMBERED:
            self._buckets.popitem(last=False)
        if left < 1:
            raise RefusedError(429, self._message)


class Rates:
    """The limits on how often clients may ask. Those by address are high, since a school may share one."""

    def __init__(self) -> None:
        self.browser = Rate(30, 300, "Too many requests from this browser. Wait a moment.")
        self.address = Rate(1000, 5000, "Too many requests from this address. Wait a moment.")
        self.new_tables = Rate(0.1, 1000, "Too many new tables from this address. Wait a minute.")
