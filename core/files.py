"""Uploads as bytes in memory, within stated limits. No name in an upload ever becomes a path."""

import bz2
import codecs
import gzip
import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import chardet
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from core.errors import InputError, reading
from core.language import phrase, translate

LIMITS = {
    phrase("bytes"): 2_000_000_000,
    phrase("unpacked bytes"): 4_000_000_000,
    phrase("files"): 500,
    phrase("rows"): 20_000_000,
    phrase("columns"): 500,
    phrase("cells"): 500_000_000,
    phrase("workbook cells"): 60_000_000,
    phrase("polygon points"): 5_000_000,
}
# Real tables shrink 5 to 30 times; a bomb, a thousand.
MOST_EXPANSION = 200
_ALWAYS_UNPACKS = 64_000_000
# Left to choose from every encoding, the detector takes Portuguese and French for Central European.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1254", "cp1256", "cp1251"),
    *("cp949", "cp932", "gb18030", "mac-roman"),
)


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return self.name[: len(self.name) - len(self.suffix)]


type Source = str | Path | Upload


def within_limit(name: str, what: str, amount: int, limit: int | None = None) -> None:
    """Refuse an amount past one of the `LIMITS`, or past a stricter `limit`."""
    limit = limit or LIMITS[what]
    if amount > limit:
        raise InputError(
            t"“{name}” is past the limit of {limit} {translate(what)}. Split it or leave some of it out."
        )


def load(source: Source) -> Upload:
    """One file's bytes."""
    if isinstance(source, Upload):
        within_limit(source.name, "bytes", len(source.data))
        return source
    path = Path(source)
    if path.is_dir():
        raise InputError(t"“{path}” is a folder. Name the files in it.")
    if not path.is_file():
        raise InputError(t"There is no file “{path}”.")
    within_limit(path.name, "bytes", path.stat().st_size)
    with reading(path.name, t"a file"):
        return Upload(path.name, path.read_bytes())


def gather(sources: Iterable[Source]) -> list[Upload]:
    """Every file in the sources, archives unpacked. A shapefile on disk brings its companions."""
    found: list[Upload] = []
    for source in _with_companions(sources):
        for upload in _unpack(load(source)):
            found.append(upload)
            within_limit(upload.name, "files", len(found))
            within_limit(upload.name, "unpacked bytes", sum(len(each.data) for each in found))
    return found


def room_for(upload: Upload) -> int:
    """The most bytes that a compressed file of this size may unpack to."""
    return min(LIMITS["unpacked bytes"], max(_ALWAYS_UNPACKS, MOST_EXPANSION * len(upload.data)))


def as_utf8(upload: Upload, encoding: str | None = None) -> bytes:
    """A text file in UTF-8 with no byte-order mark."""
    data = upload.data
    if not encoding and not data.isascii() and _is_utf8(data):
        return data.removeprefix(codecs.BOM_UTF8)
    # The first accent may come on the last row, but a file with none shows all there is to see at its start.
    evidence = 100_000 if data.isascii() else len(data) + 1
    encoding = encoding or chardet.detect(data, max_bytes=evidence, include_encodings=ENCODINGS)["encoding"]
    codec = codecs.lookup(encoding or "utf-8").name
    if not codec.startswith(("utf-16", "utf-32")) and data.isascii():
        return data
    try:
        text = data.decode(codec)
    except UnicodeError as error:
        raise InputError(
            t"“{upload.name}” is not text in {codec}. Save it as UTF-8, or give its encoding (--encoding)."
        ) from error
    return (data if codec.startswith("utf-8") else text.encode()).removeprefix(codecs.BOM_UTF8)


def _is_utf8(data: bytes) -> bool:
    """Checked in place: decoding a large file takes a second, and twice its size in memory."""
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, ends, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    # UTF-16 may be valid by chance.
    return b"\0" not in data


def open_parquet(upload: Upload) -> pa.Table:
    """A Parquet file's flat columns. A few kilobytes can stand for gigabytes, so they are measured first."""
    stored = pyarrow.parquet.ParquetFile(io.BytesIO(upload.data))
    layout, room = stored.metadata, room_for(upload)
    within_limit(upload.name, "rows", layout.num_rows)
    within_limit(upload.name, "columns", layout.num_columns)
    within_limit(upload.name, "cells", layout.num_rows * layout.num_columns)
    groups = map(layout.row_group, range(layout.num_row_groups))
    parts = [group.column(at) for group in groups for at in range(group.num_columns)]
    size = sum(part.total_uncompressed_size + 4 * part.num_values for part in parts)
    within_limit(upload.name, "unpacked bytes", size, room)

    fields = [each for each in stored.schema_arrow if not pa.types.is_nested(each.type)]
    flat = [each.name for each in fields if not pa.types.is_fixed_size_binary(each.type)]
    # Delta-encoded text cannot be read as a dictionary, so it is measured a few rows at a time.
    delta = [part for part in parts if any("DELTA" in each for each in part.encodings)]
    spelt_out = {part.path_in_schema for part in delta} & set(flat)
    if spelt_out:
        step = max(room // sum(part.total_uncompressed_size for part in delta), 1)
        for batch in stored.iter_batches(step, columns=list(spelt_out)):
            size += batch.nbytes
            within_limit(upload.name, "unpacked bytes", size, room)
    stored = pyarrow.parquet.ParquetFile(io.BytesIO(upload.data), read_dictionary=set(flat) - spelt_out)
    cells = stored.read(flat)
    for chunk in (
        chunk for each in cells.columns if pa.types.is_dictionary(each.type) for chunk in each.chunks
    ):
        size += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices), min_count=0).as_py()
    within_limit(upload.name, "unpacked bytes", size, room)
    return cells


def open_zip(upload: Upload, most_files: int | None = None) -> zipfile.ZipFile:
    """A zip, workbook or model file, once its stated sizes are known to be within the limits."""
    archive = zipfile.ZipFile(io.BytesIO(upload.data))
    members = archive.infolist()
    within_limit(upload.name, "files", len(members), most_files)
    within_limit(upload.name, "unpacked bytes", sum(member.file_size for member in members), room_for(upload))
    # Only these two methods stop unpacking at the stated size.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InputError(t"“{upload.name}” uses an unusual compression. Unpack it and upload the files.")
    return archive


def member_bytes(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """A member of a zip, never longer than it says."""
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def _with_companions(sources: Iterable[Source]) -> list[Source]:
    found = list(sources)
    for path in [Path(source) for source in found if not isinstance(source, Upload)]:
        if path.suffix.lower() == ".shp":
            companions = [path.with_suffix(end) for end in (".dbf", ".shx", ".prj", ".cpg")]
            found += [companion for companion in companions if companion.is_file()]
    return found


def _unpack(upload: Upload, depth: int = 0) -> Iterator[Upload]:
    if upload.suffix not in (".zip", ".gz", ".bz2"):
        yield upload
        return
    if depth == 2:
        raise InputError(t"“{upload.name}” is packed more than twice over. Unpack it and upload the files.")
    with reading(upload.name, t"an archive"):
        inner = _members(upload) if upload.suffix == ".zip" else [_decompress(upload)]
    total = 0
    for member in inner:
        for found in _unpack(member, depth + 1):
            total += len(found.data)
            within_limit(upload.name, "unpacked bytes", total, room_for(upload))
            yield found


def _members(upload: Upload) -> list[Upload]:
    archive = open_zip(upload)
    named = [(PurePosixPath(member.filename.replace("\\", "/")), member) for member in archive.infolist()]
    wanted = (pair for pair in named if not pair[1].is_dir() and not pair[0].name.startswith((".", "~$")))
    return [Upload(path.name, member_bytes(archive, member)) for path, member in wanted]


def _decompress(upload: Upload) -> Upload:
    packed = io.BytesIO(upload.data)
    with gzip.open(packed) if upload.suffix == ".gz" else bz2.open(packed) as stream:
        # Seeking measures the contents without holding them.
        within_limit(upload.name, "unpacked bytes", stream.seek(room_for(upload) + 1), room_for(upload))
        stream.seek(0)
        return Upload(upload.stem, stream.read())
