"""Cells to values: dates, times, numbers and coordinates."""

from core.records.parse.coordinates import degrees, split_point
from core.records.parse.counts import is_answer, is_count, read_counts
from core.records.parse.dates import YEARS, both_readings, evident_order, read_months, split_clock
from core.records.parse.keys import bare_keys, read_keys
from core.records.parse.numbers import evident_decimal, numbers
