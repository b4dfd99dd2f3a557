"""A bounded store of results that threads can share."""

from collections.abc import Callable, Hashable
from threading import Lock

from cachetools import LRUCache


class Memo:
    def __init__(self, size: int) -> None:
        self._results: LRUCache = LRUCache(size)
        self._lock = Lock()

    def get[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key in self._results:
                return self._results[key]
        value = compute()
        with self._lock:
            return self._results.setdefault(key, value)
