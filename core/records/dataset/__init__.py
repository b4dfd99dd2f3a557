"""The Dataset: an immutable table with named roles. Nothing past here knows an agency's column names."""

from core.records.dataset.glossary import Glossary
from core.records.dataset.people import UNITS, per_unit, units_of
from core.records.dataset.place import Place
from core.records.dataset.receipt import Receipt, TableCount, by_field
from core.records.dataset.scale import Levels, Scale
from core.records.dataset.selection import Selection
from core.records.dataset.table import About, Dataset, Field
