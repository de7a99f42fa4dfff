"""A cache for costly values that several threads ask for."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable


class Cache[T]:
    """Keeps the most recently used values while their sizes sum to at most `capacity`, and always the newest.

    A thread that asks for what another is computing waits for it, while other keys stay free.
    """

    def __init__(self, capacity: float, size: Callable[[T], float] = lambda _: 1) -> None:
        self.capacity = capacity
        self._size = size
        self._values: OrderedDict[Hashable, T] = OrderedDict()
        self._pending: set[Hashable] = set()
        self._clearings = 0
        self._changed = threading.Condition()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._changed:
            self._changed.wait_for(lambda: key not in self._pending)
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
            self._pending.add(key)
            # Make room first, for a value like the others, so that the old and the new are not all held at once.
            self._shrink(self.capacity - min(map(self._size, self._values.values()), default=0), keep=0)
            clearings = self._clearings
        try:
            value = compute()
            with self._changed:
                if clearings == self._clearings:
                    self._values[key] = value
                self._shrink(self.capacity, keep=1)
            return value
        finally:
            with self._changed:
                self._pending.remove(key)
                self._changed.notify_all()

    def peek(self, key: Hashable) -> T | None:
        """The value if it is there, without computing it or waiting for it."""
        with self._changed:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def clear(self) -> None:
        """What is still being computed is not kept either."""
        with self._changed:
            self._clearings += 1
            self._values.clear()

    def _shrink(self, capacity: float, keep: int) -> None:
        while len(self._values) > keep and sum(map(self._size, self._values.values())) > capacity:
            self._values.popitem(last=False)
