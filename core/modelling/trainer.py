"""The child process in which torch trains networks.

torch carries its own OpenMP. In one process with XGBoost's or scikit-learn's, it hangs or crashes on macOS.
Python's process pools will not do: they run an unguarded script again, and cannot start in a Dask worker.
"""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any

import numpy as np

from core.errors import UnsupportedError

type Packet = tuple[dict[str, Any], dict[str, np.ndarray]]


def send(pipe: Any, words: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """A line of JSON, then the arrays' bytes, with no copy of them."""
    layout = {name: (each.shape, each.dtype.str) for name, each in arrays.items()}
    pipe.write(json.dumps([words, layout]).encode() + b"\n")
    pipe.writelines(np.ascontiguousarray(each) for each in arrays.values())
    pipe.flush()


def receive(pipe: Any) -> Packet:
    """The next packet from the other process."""
    if not (line := pipe.readline()).endswith(b"\n"):
        raise EOFError
    words, layout = json.loads(line)
    arrays = {name: np.empty(*each) for name, each in layout.items()}
    if any(pipe.readinto(each) != each.nbytes for each in arrays.values()):
        raise EOFError
    return words, arrays


class Trainer:
    """Started when first needed and then kept, as loading torch takes longer than most fits."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = Lock()
        atexit.register(self.stop)

    def start(self) -> None:
        with self._talking():
            pass

    def fit(self, design: dict[str, Any], records: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        with self._talking() as child:
            send(child.stdin, design, records)
            while not any(answer := receive(child.stdout)):
                pass
        words, arrays = answer
        if "failure" in words:
            why = words["failure"] or t"there is not enough memory."
            raise UnsupportedError(t"The network could not be trained: {why}")
        return arrays

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()

    @contextmanager
    def _talking(self) -> Iterator[subprocess.Popen[bytes]]:
        with self._lock:
            try:
                if self._child is None or self._child.poll() is not None:
                    self.stop()
                    self._child = subprocess.Popen(
                        [sys.executable, "-P", "-m", "core.modelling.descent"],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                    )
                    receive(self._child.stdout)
                yield self._child
            except (EOFError, OSError) as error:
                self.stop()
                raise UnsupportedError(
                    t"The training process stopped, perhaps for want of memory. Select fewer records."
                ) from error
            except BaseException:
                # Half a conversation would confuse the next.
                self.stop()
                raise


TRAINER = Trainer()
