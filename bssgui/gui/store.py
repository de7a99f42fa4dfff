"""A bounded cache for what the lanes and the charts are made from."""

import threading
import weakref
from collections.abc import Hashable
from typing import Any

from bssgui.engine.fitting.cache import Cache
from bssgui.engine.result import Result


class Store(Cache[Any]):
    """Holds anything with `nbytes`."""

    def __init__(self, capacity_bytes: int) -> None:
        super().__init__(capacity_bytes, lambda value: value.nbytes)
        self._tokens: dict[int, tuple[weakref.ref[Any], object]] = {}
        self._lock = threading.Lock()

    def token(self, large: object) -> Hashable:
        """Stands for an object in a key, without keeping it alive."""
        with self._lock:
            self._tokens = {place: known for place, known in self._tokens.items() if known[0]() is not None}
            return self._tokens.setdefault(id(large), (weakref.ref(large), object()))[1]

    def key(self, result: Result) -> Hashable:
        """Stands for a result, apart from its touches."""
        return self.token(result.fit), result.step, result.aligned
