"""Where Windows differs from macOS and Linux: files that are open, and processes that outlive their parent."""

import subprocess
import sys
from collections.abc import Callable
from threading import Thread
from typing import Any

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_random

PATIENCE_SECONDS = 5
# The names of these are only in Windows' own `subprocess`.
_NO_WINDOW, _NEW_PROCESS_GROUP, _BREAKAWAY_FROM_JOB = 0x0800_0000, 0x0000_0200, 0x0100_0000


def patiently[T](action: Callable[[], T]) -> T:
    """Windows will not replace or delete a file that anything has open, nor open one that is being replaced.

    A page that reads it or a virus scanner lets go within moments.
    """
    stop, wait = stop_after_delay(PATIENCE_SECONDS), wait_random(0.01, 0.1)
    return Retrying(retry=retry_if_exception_type(PermissionError), stop=stop, wait=wait, reraise=True)(action)


def start_apart(command: list[str], **settings: Any) -> subprocess.Popen[bytes]:
    """A process that goes on when this one is interrupted or its window is closed."""
    child = _start(command, **settings)
    # Nobody else waits for it, and it would linger in the process table.
    Thread(target=child.wait, daemon=True).start()
    return child


def _start(command: list[str], **settings: Any) -> subprocess.Popen[bytes]:
    if sys.platform != "win32":
        return subprocess.Popen(command, start_new_session=True, **settings)
    # With a hidden console of its own. With none, a virtual environment's launcher would open a window.
    flags = _NO_WINDOW | _NEW_PROCESS_GROUP
    try:
        return subprocess.Popen(command, creationflags=flags | _BREAKAWAY_FROM_JOB, **settings)
    except PermissionError:
        # Whatever started Roadlens does not let its children leave.
        return subprocess.Popen(command, creationflags=flags, **settings)
