"""Results as titled, captioned figures with their tables. Every topic draws with `charts`."""

from core.exhibits.draw import charts
