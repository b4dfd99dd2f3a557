"""A file's cells as text. Each distinct value is cleaned once, not each cell."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy import ftfy

from core.errors import InputError
from core.records import words
from core.text import name_key, unspaced, value_key

_PROBED = 400  # Gives a share to within a few points.
_OTHER_DIGIT = r"[^\P{Nd}0-9]"


@dataclass(frozen=True)
class Column:
    codes: np.ndarray
    values: pd.Series
    """The distinct texts. The last is always blank, so a code of -1 reads as an empty cell."""

    @classmethod
    def of(cls, cells: pa.Array | pa.ChunkedArray) -> Column:
        encoded = joined(pa.chunked_array(cells).dictionary_encode())
        values = pa.concat_arrays([encoded.dictionary.cast(pa.string()), pa.array([""])])
        codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return cls(codes.to_numpy(), tidy(pd.Series(values, dtype="str")))

    @classmethod
    def blank(cls, rows: int) -> Column:
        return cls(np.full(rows, -1, np.int32), pd.Series([""]))

    def take(self, rows: np.ndarray) -> Column:
        return Column(np.append(self.codes, np.int32(-1))[rows], self.values)

    def probe(self) -> Column:
        """Enough of the recorded cells to judge the column by."""
        rows = np.flatnonzero(self.filled)
        used, codes = np.unique(self.codes[rows[:: len(rows) // _PROBED + 1]], return_inverse=True)
        values = self.values.iloc[[*used, -1]].reset_index(drop=True)
        recorded = np.array([not words.among(value, "missing") for value in values])
        return Column(codes[recorded[codes]], values)

    def each(self, convert: Callable[[str], Any], dtype: Any = None) -> np.ndarray:
        """`convert` of every cell."""
        return np.array([convert(value) for value in self.values.tolist()], dtype)[self.codes]

    def isin(self, values: Iterable[str]) -> np.ndarray:
        keys = {value_key(value) for value in values}
        return self.each(lambda value: value_key(value) in keys, bool)

    def text(self) -> pd.Series:
        return self.values.take(self.codes).reset_index(drop=True)

    @property
    def filled(self) -> np.ndarray:
        return (self.values != "").to_numpy()[self.codes]

    @cached_property
    def uses(self) -> np.ndarray:
        """How many cells hold each of `values`."""
        return np.roll(np.bincount(self.codes + 1, minlength=len(self.values)), -1)

    @cached_property
    def categories(self) -> pd.Categorical:
        """Spellings of one value merged under the commonest, and "not recorded" as missing."""
        lookup = self._merged
        return pd.Categorical.from_codes(lookup.codes[self.codes], dtype=lookup.dtype, validate=False)

    @cached_property
    def _merged(self) -> pd.Categorical:
        """The category of each of `values`."""
        keys = pd.Series([value_key(value) for value in self.values.tolist()])
        known = ~keys.isin(words.vocabulary()["missing"]) & (self.uses > 0)
        sorting, keys = keys, keys.map(unspaced)
        spellings = pd.DataFrame({"key": keys, "order": sorting, "text": self.values, "uses": self.uses})[known]
        usual = spellings.sort_values(["uses", "text"], ascending=[False, True]).drop_duplicates("key")
        whole = usual["key"].str.fullmatch(r"-?\d+")
        usual = usual.assign(text=usual["text"].mask(whole & usual["text"].str.contains("[.,]"), usual["key"]))
        usual = usual.assign(text=usual["text"].str.replace("_", " ").str.strip())
        # Digits are padded so that 2 comes before 10.
        order = usual["order"].str.replace(r"(\d+)", r"00000000\1", regex=True)
        usual = usual.loc[order.str.replace(r"0+(\d{9})", r"\1", regex=True).sort_values().index]
        codes = pd.Index(usual["key"]).get_indexer(keys)
        return pd.Categorical.from_codes(codes, pd.Index(usual["text"], dtype="str").rename(None))

    @cached_property
    def counts(self) -> pd.Series:
        """Cells by recorded value, commonest first."""
        found = self._merged
        cells = np.bincount(found.codes.astype(int) + 1, self.uses, len(found.categories) + 1)[1:].astype(int)
        return pd.Series(cells, found.categories).sort_values(ascending=False, kind="stable")


def joined(cells: pa.ChunkedArray) -> pa.Array:
    """The cells in one piece, with no copy if they already are."""
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def spelt_out(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Plain text, which most of Arrow's functions need."""
    return cells.cast(pa.string()) if pa.types.is_dictionary(cells.type) else cells


def tidy(values: pd.Series) -> pd.Series:
    """One spelling for accents, full-width letters, digits and white space."""
    unusual = values.str.contains(r"[^ !#-~]|^ | $|  ")
    if not unusual.any():
        return values
    texts = values[unusual]
    if (garbled := texts.str.contains("[ÃÄÅ][^ -~]")).any():
        # A spreadsheet that opens UTF-8 as Windows text saves São as SÃ£o.
        texts = texts.mask(garbled, texts[garbled].map(ftfy.fix_encoding))
    texts = texts.str.normalize("NFKC")
    if texts.str.contains(_OTHER_DIGIT).any():
        texts = texts.str.replace(r"\d", lambda digit: str(int(digit[0])), regex=True).str.replace("٫", ".")
    texts = texts.str.replace("[\\s\\x00-\\x1f\u200b\ufeff]+", " ", regex=True).str.strip()
    return values.mask(unusual, texts.str.replace(r'^"([^"]*)"$', r"\1", regex=True))


@dataclass(eq=False)
class Table:
    """Rows of text under a header, from one file or several stacked."""

    files: list[str]
    cells: pa.Table
    """A column that repeats itself may be dictionary-encoded. `raw` and `frame` give plain text."""
    origin: np.ndarray
    """Each row's position in `files`."""
    unusable: dict[str, np.ndarray] = field(default_factory=dict)
    """Rows that are not records, by reason."""
    aliases: dict[str, str] = field(default_factory=dict)
    """The profile's key for each header that it knows by another name."""
    _columns: dict[str, Column] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return self.cells.num_rows

    @property
    def name(self) -> str:
        return ", ".join(self.files)

    @cached_property
    def headers(self) -> dict[str, str]:
        """Each header as the file spells it, by its key."""
        return {self.key(header): header for header in self.cells.column_names}

    def key(self, header: str) -> str:
        return self.aliases.get(name_key(header), name_key(header))

    @cached_property
    def usable(self) -> np.ndarray:
        rows = np.ones(len(self), bool)
        for found in self.unusable.values():
            rows[found] = False
        return rows

    def spelt(self, header: str | None) -> str | None:
        """A profile's column as this file heads it."""
        return self.headers.get(self.key(header)) if header else None

    def has(self, header: str | None) -> bool:
        return header is not None and self.key(header) in self.headers

    def raw(self, header: str) -> pa.ChunkedArray:
        return spelt_out(self._held(header))

    def _held(self, header: str) -> pa.ChunkedArray:
        return self.cells[self.headers[self.key(header)]]

    def frame(self, rows: np.ndarray | range) -> pd.DataFrame:
        """Some rows as the file has them."""
        some = self.cells.take(np.asarray(rows, int))
        return pa.table(list(map(spelt_out, some.columns)), some.column_names).to_pandas()

    def files_with(self, header: str | None) -> np.ndarray:
        """Which of the stacked files have a column."""
        if header is None or not self.has(header) or len(self.files) == 1:
            return np.full(len(self.files), self.has(header))
        return np.bincount(self.origin, self._held(header).is_valid().to_numpy(), len(self.files)) > 0

    def __getitem__(self, header: str | None) -> Column:
        """A column, blank where the table lacks it or a row is no record."""
        if header is None or not self.has(header):
            return Column.blank(len(self))
        if (key := self.key(header)) not in self._columns:
            cells = pc.if_else(self.usable, self.raw(header), "") if self.unusable else self._held(header)
            self._columns[key] = Column.of(cells)
        return self._columns[key]

    def with_column(self, header: str, cells: pa.Array | pa.ChunkedArray) -> Table:
        """The table with other cells under a header, or with one column more."""
        if self.has(header):
            title = self.headers[self.key(header)]
            changed = self.cells.set_column(self.cells.column_names.index(title), title, cells)
        else:
            changed = self.cells.append_column(header, cells)
        return Table(self.files, changed, self.origin, self.unusable, self.aliases)

    def renamed(self, aliases: dict[str, tuple[str, ...]]) -> Table:
        """A table that also answers to a profile's own names for other generations' headers."""
        keys = {}
        for name, others in aliases.items():
            if not self.has(name) and (found := next(filter(self.has, others), None)):
                keys[name_key(found)] = name_key(name)
        return Table(self.files, self.cells, self.origin, self.unusable, self.aliases | keys) if keys else self


def stack(tables: Sequence[Table]) -> Table:
    """Several files' rows under one header."""
    if len(tables) == 1:
        return tables[0]
    spelt = {key: header for table in reversed(tables) for key, header in table.headers.items()}
    cells = [table.cells.rename_columns([spelt[key] for key in table.headers]) for table in tables]
    plain = {each.name for part in cells for each in part.schema if each.type == pa.string()}
    cells = [
        pa.table({name: spelt_out(part[name]) if name in plain else part[name] for name in part.column_names})
        for part in cells
    ]
    unusable: dict[str, np.ndarray] = {}
    for table, start in zip(tables, np.cumsum([0, *map(len, tables)]), strict=False):
        for reason, rows in table.unusable.items():
            unusable[reason] = np.append(unusable.get(reason, rows[:0]), rows + start)
    return Table(
        [table.name for table in tables],
        pa.concat_tables(cells, promote_options="default"),
        np.repeat(np.arange(len(tables), dtype=np.int16), [len(table) for table in tables]),
        unusable,
        {name_key(header): key for key, header in spelt.items()},
    )


def column_of(tables: Iterable[Table], header: str) -> Column:
    """A column from whichever table has it. A mistyped name is refused."""
    tables = list(tables)
    for table in tables:
        if table.has(header):
            return table[header]
    headers = [*table.headers.values() for table in tables]
    raise InputError(t"There is no column “{header}”. The columns are {headers:and 40}.")
