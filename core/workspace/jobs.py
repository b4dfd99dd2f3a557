"""Training and comparison as jobs on disk.

A job's process writes its progress and each finished arm to the job's folder, and pages only read them. So a
reload loses nothing, and a job that was killed goes on from its last arm.
"""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import Field
from pydantic_core import from_json

from core.errors import RoadlensError, WorkspaceError, reading
from core.language import current, phrase
from core.modelling.comparison import Arm, Comparison, Plan
from core.spec import Spec
from core.workspace.migrations import upgraded
from core.workspace.storage import (
    FORMAT,
    clean_name,
    file_stem,
    make_private,
    read,
    remove,
    require_known_format,
    saving,
    write_atomically,
)
from core.workspace.systems import start_apart

type Kind = Literal["training", "comparison"]
_KINDS = phrase("training"), phrase("comparison")


class Job(Spec):
    format: int = FORMAT
    kind: Kind
    name: str
    dataset: str
    digest: str
    source: str
    plan: Plan
    """A training job is for the plan's recipe alone."""
    scheduler: str | None = None
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Status(Spec):
    state: Literal["running", "done", "failed", "cancelled", "interrupted"] = "running"
    share: float = 0
    text: str = phrase("Starting")


@dataclass
class Jobs:
    root: Path
    kind: Kind
    _children: dict[str, subprocess.Popen[bytes]] = field(default_factory=dict)

    def all(self) -> list[Job]:
        """Newest first."""
        found = []
        for path in self._shelf.glob("[!.]*/job.json"):
            with suppress(RoadlensError):
                found.append(self._read(path, path.parent.name))
        return sorted(found, key=lambda job: job.created, reverse=True)

    def __contains__(self, name: str) -> bool:
        return (self._folder(name) / "job.json").exists()

    def get(self, name: str) -> Job:
        if name not in self:
            raise WorkspaceError(t"There is no {self.kind:phrase} called “{name}”.")
        return self._read(self._folder(name) / "job.json", name)

    def create(self, job: Job) -> Job:
        job = job.but(name=clean_name(job.name), created=job.created)
        with saving(job.name):
            make_private(self._folder(job.name))
            with FileLock(self._shelf / ".lock"):
                if job.name in self:
                    raise WorkspaceError(
                        t"There is already a {self.kind:phrase} called “{job.name}”. Choose another name."
                    )
                # A deleted job leaves behind what was open at the time, which must not pass for this one's.
                for leftover in [*self._folder(job.name).glob("*.json"), self._folder(job.name) / "cancel"]:
                    remove(leftover)
                write_atomically(self._folder(job.name) / "job.json", job.model_dump_json().encode())
        return job

    def replace(self, job: Job) -> None:
        """Store a job's changed description. Its arms are written again first, as they may be older."""
        for at, arm in self.arms(job.name).items():
            self.record(job.name, at, arm)
        with saving(job.name):
            data = job.but(format=FORMAT, created=job.created).model_dump_json().encode()
            write_atomically(self._folder(job.name) / "job.json", data)

    def start(self, name: str) -> None:
        """Run or resume a job in a process that outlives the page, and the server too."""
        folder = self._folder(name)
        with saving(name):
            for ended in ("cancel", "status.json"):
                remove(folder / ended)
            command = [sys.executable, "-P", "-m", "core.cli", "run-job", self.kind, "--", name]
            settings = {
                "ROADLENS_WORKSPACE": str(self.root),
                "ROADLENS_LANGUAGE": current(),
                "ROADLENS_DEBUG": "1",
            }
            with (folder / "log.txt").open("wb") as log:
                self._children[name] = start_apart(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                    env=os.environ | settings,
                )  # fmt: skip

    def resume_interrupted(self) -> None:
        """Once each: a job that dies again, say for want of memory, waits to be resumed by hand."""
        for job in self.all():
            if job.name not in self._children and self.status(job.name).state == "interrupted":
                self.start(job.name)

    def cancel(self, name: str) -> None:
        with saving(name), suppress(FileNotFoundError):
            (self._folder(name) / "cancel").touch()

    def status(self, name: str) -> Status:
        folder, alive = self._folder(name), self._alive(name)
        status = Status()
        with suppress(FileNotFoundError):
            status = Status.model_validate_json(read(folder / "status.json"))
        if status.state != "running" or alive:
            return status
        return status.but(state="cancelled" if (folder / "cancel").exists() else "interrupted")

    def delete(self, name: str) -> None:
        self.get(name)
        self.cancel(name)
        with saving(name), suppress(Timeout), FileLock(self._folder(name) / "running", timeout=5):
            remove(self._folder(name) / "job.json")
        shutil.rmtree(self._folder(name), ignore_errors=True)

    def arms(self, name: str) -> dict[int, Arm]:
        version = self.get(name).format if name in self else FORMAT
        with reading(name, t"a comparison"):
            found = {
                int(path.stem[4:]): Arm.model_validate_json(_upgraded(read(path), version))
                for path in self._folder(name).glob("arm-*.json")
            }
        return dict(sorted(found.items()))

    def comparison(self, name: str) -> Comparison:
        job = self.get(name)
        return Comparison(job.plan, list(self.arms(name).values()), job.source, job.digest)

    def stamp(self, name: str) -> tuple[datetime, int]:
        return self.get(name).created, len(list(self._folder(name).glob("arm-*.json")))

    def record(self, name: str, at: int, arm: Arm) -> None:
        with saving(name):
            write_atomically(self._folder(name) / f"arm-{at}.json", arm.model_dump_json().encode())

    @contextmanager
    def running(self, name: str) -> Iterator[Callable[[float, str], None]]:
        """Hold a job while this process works on it, and give a function that reports its progress."""
        folder, ended = self._folder(name), threading.Event()

        def report(share: float, text: str, state: str = "running") -> None:
            with saving(name):
                write_atomically(
                    folder / "status.json",
                    Status(share=share, text=text).but(state=state).model_dump_json().encode(),
                )

        def watch() -> None:
            while not ended.wait(0.2):
                if (folder / "cancel").exists():
                    # A learner cannot be interrupted, and nothing on disk is ever half-written.
                    os._exit(1)

        try:
            with FileLock(folder / "running", timeout=2):
                threading.Thread(target=watch, daemon=True).start()
                try:
                    yield report
                except RoadlensError as error:
                    report(0, str(error), "failed")
                    raise
                report(1, "", "done")
        except Timeout as error:
            raise WorkspaceError(t"“{name}” is already running.") from error
        finally:
            ended.set()

    def _alive(self, name: str) -> bool:
        if name in self._children and self._children[name].poll() is None:
            return True
        # The system frees a lock when its holder dies, however it dies.
        lock = self._folder(name) / "running"
        try:
            with FileLock(lock, timeout=0) if lock.exists() else nullcontext():
                return False
        except Timeout:
            return True

    def _read(self, path: Path, name: str) -> Job:
        with reading(name, t"a Roadlens {self.kind:phrase}"):
            require_known_format(version := from_json(data := read(path))["format"], name)
            return Job.model_validate_json(_upgraded(data, version))

    @property
    def _shelf(self) -> Path:
        return self.root / f"{self.kind}s"

    def _folder(self, name: str) -> Path:
        return self._shelf / file_stem(name)


def _upgraded(data: bytes, version: int) -> bytes:
    return upgraded("job", version, {"job.json": data})["job.json"]
