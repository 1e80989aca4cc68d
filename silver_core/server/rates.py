"""Limits on how often something may be asked."""

import threading
import time
from collections import OrderedDict

MINUTE = 60


class RateLimit:
    """Counts in a minute that starts at each sender's first request.

    The `limits` library would start a thread for most requests, and fails when two arrive at once.
    """

    def __init__(self, most_a_minute: int) -> None:
        self.most = most_a_minute
        self._counts: OrderedDict[str, tuple[float, int]] = OrderedDict()
        """By sender, the oldest first: when their minute began, and their requests since."""
        self._lock = threading.Lock()

    def admits(self, sender: str) -> bool:
        with self._lock:
            now = time.monotonic()
            while self._counts and next(iter(self._counts.values()))[0] <= now - MINUTE:
                self._counts.popitem(last=False)
            began, count = self._counts.get(sender, (now, 0))
            self._counts[sender] = began, count + 1
            return count < self.most
