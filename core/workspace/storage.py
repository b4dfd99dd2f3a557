"""Named things on disk. Each is one versioned zip, which appears whole or not at all."""

import hashlib
import io
import json
import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from core.errors import InputError, WorkspaceError, reading
from core.files import Upload, member_bytes, open_zip
from core.language import phrase, quoted
from core.memo import Memo
from core.workspace.members import Members, parquet
from core.workspace.migrations import upgraded
from core.workspace.systems import patiently

FORMAT = 5
KINDS = [phrase("dataset"), phrase("model"), phrase("comparison"), phrase("report"), phrase("place")]
"""What an analyst can list and delete."""
_LONGEST_NAME = 80


def clean_name(name: str) -> str:
    """A name with its spacing and accents spelt one way."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        raise InputError(t"A name needs 1 to {_LONGEST_NAME} printable characters.")
    return name


def file_stem(name: str) -> str:
    """A hash, so that no name can lead out of its folder or clash on a file system that ignores case."""
    return hashlib.sha256(clean_name(name).encode()).hexdigest()[:20]


@contextmanager
def saving(what: str) -> Iterator[None]:
    """Turn a failure of the disk into a plain message."""
    try:
        yield
    except OSError as error:
        hint = t" If another program has it open, close it there." if isinstance(error, PermissionError) else ""
        raise WorkspaceError(
            t"“{what}” could not be saved: {error.strerror}. What was stored before is unchanged.{hint}"
        ) from error


def write_atomically(path: Path, data: bytes) -> None:
    """One writer at a time may use a path. What a killed writer leaves behind, the next one overwrites."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        patiently(lambda: partial.replace(path))
    finally:
        remove(partial)


def read(path: Path) -> bytes:
    """A file's bytes, waiting while it is being replaced."""
    return patiently(path.read_bytes)


def remove(path: Path) -> None:
    """Delete a file if it is there."""
    patiently(lambda: path.unlink(missing_ok=True))


def require_known_format(version: Any, name: str) -> None:
    """Refuse what a later release stored."""
    if version > FORMAT:
        raise WorkspaceError(
            t"“{name}” was saved by a newer Roadlens (format {version}). Upgrade Roadlens to open it."
        )


def pack(kind: str, name: str, members: Members, *, squeeze: bool = False) -> bytes:
    """A zip of some members, with a manifest."""
    packed = io.BytesIO()
    method = zipfile.ZIP_DEFLATED if squeeze else zipfile.ZIP_STORED
    with zipfile.ZipFile(packed, "w", method) as archive, ThreadPoolExecutor() as pool:
        archive.writestr("manifest.json", json.dumps({"format": FORMAT, "kind": kind, "name": name}))
        for member, data in zip(members, pool.map(_as_bytes, members.values()), strict=True):
            archive.writestr(member, data)
    return packed.getvalue()


def _as_bytes(data: bytes | pd.DataFrame) -> bytes:
    return data if isinstance(data, bytes) else parquet(data)


def unpack(kind: str, upload: Upload) -> tuple[str, Members]:
    """A zip's name and members, in today's format."""
    with reading(upload.name, t"a Roadlens {kind:phrase}"):
        archive = open_zip(upload)
        members = {member.filename: member_bytes(archive, member) for member in archive.infolist()}
        manifest = json.loads(members.pop("manifest.json"))
        require_known_format(manifest["format"], upload.name)
        if manifest["kind"] != kind:
            raise InputError(t"“{upload.name}” is not a Roadlens {kind:phrase}.")
        return clean_name(manifest["name"]), upgraded(kind, manifest["format"], members)


@dataclass
class Shelf[T]:
    """All the things of one kind."""

    folder: Path
    kind: str
    encode: Callable[[T], Members]
    decode: Callable[[str, Members], T]

    def __post_init__(self) -> None:
        self._lock, self._opened = FileLock(self.folder / ".lock"), Memo(3)

    def __contains__(self, name: str) -> bool:
        return self._path(name).exists()

    def names(self) -> list[str]:
        """Newest first."""
        found = []
        for path in self.folder.glob("*.zip"):
            # Another tab may delete it at any moment, and one damaged file must not hide the others.
            with suppress(OSError, KeyError, ValueError, zipfile.BadZipFile), _zip(path) as archive:
                found.append((path.stat().st_mtime_ns, json.loads(archive.read("manifest.json"))["name"]))
        return [name for _, name in sorted(found, reverse=True)]

    def stamp(self, name: str) -> tuple[int, ...] | None:
        """Changes whenever the thing does."""
        with suppress(OSError):
            status = self._path(name).stat()
            return status.st_ino, status.st_mtime_ns, status.st_size
        return None

    def peek(self, name: str, member: str) -> bytes:
        """One member, without opening the rest."""
        self._require(name)
        with reading(name, t"a Roadlens {self.kind:phrase}"), _zip(self._path(name)) as archive:
            require_known_format(version := json.loads(archive.read("manifest.json"))["format"], name)
            return upgraded(self.kind, version, {member: archive.read(member)})[member]

    def load(self, name: str) -> T:
        self._require(name)
        with reading(name, t"a Roadlens {self.kind:phrase}"):
            return self._opened.get((name, self.stamp(name)), lambda: self.decode(name, self._members(name)))

    def _members(self, name: str) -> Members:
        return unpack(self.kind, Upload(name, read(self._path(name))))[1]

    def save(self, name: str, thing: T, *, replace: bool = False) -> None:
        self._write(name, self.encode(thing), replace=replace)

    def update(self, name: str, change: Callable[[T], T], *, default: T | None = None) -> T:
        """Read, change and write with nobody else in between."""
        with self.locked(name):
            changed = change(self.load(name) if default is None or name in self else default)
            self.save(name, changed, replace=True)
        return changed

    def copy(self, name: str, other: Shelf[T]) -> None:
        """Put it on another shelf as it is, over whatever has its name there."""
        with self.locked(name), other.locked(name):
            self._require(name)
            write_atomically(other._path(name), read(self._path(name)))

    def discard(self, name: str) -> None:
        if name in self:
            self.delete(name)

    def rename(self, name: str, new: str) -> None:
        with self.locked(name):
            self._require(name)
            self._write(new, self._members(name), replace=False)
            try:
                self.delete(name)
            except WorkspaceError:
                self.delete(new)
                raise

    def delete(self, name: str) -> None:
        with self.locked(name):
            self._require(name)
            remove(self._path(name))

    def require_free(self, name: str) -> None:
        if name in self:
            raise WorkspaceError(
                t"There is already a {self.kind:phrase} called “{name}”. Choose another name, or delete it."
            )

    def _write(self, name: str, members: Members, *, replace: bool) -> None:
        data = pack(self.kind, clean_name(name), members)
        with self.locked(name):
            if not replace:
                self.require_free(name)
            for leftover in self.folder.glob(".*.partial"):
                remove(leftover)
            write_atomically(self._path(name), data)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Nobody else changes the shelf meanwhile."""
        with saving(name):
            make_private(self.folder)
            with self._lock:
                yield

    def _require(self, name: str) -> None:
        if name not in self:
            names = [quoted(each) for each in self.names()]
            others = t" There is {names:and}." if names else ""
            raise WorkspaceError(t"There is no {self.kind:phrase} called “{name}”.{others}")

    def _path(self, name: str) -> Path:
        return self.folder / f"{file_stem(name)}.zip"


def _zip(path: Path) -> zipfile.ZipFile:
    return patiently(lambda: zipfile.ZipFile(path))


def make_private(folder: Path) -> None:
    """Create a folder, and any that lead to it, for this account alone: it holds personal data."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
