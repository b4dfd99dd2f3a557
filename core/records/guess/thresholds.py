"""The shares and sizes that several guesses rest on."""

MOST = 0.7  # The share of cells that must fit a role, since exports hold placeholders and remarks.
NEARLY_ALL = 0.9  # The share that makes a column numbers, or complete, in spite of stray words and gaps.
SLIPS = 0.02  # Up to this share of rows, a disagreement is typing.
FEW_VALUES = 30  # A column of answers, roles or injuries has fewer distinct cells than this.
MOST_CODES = 60  # The longest code list that agencies use for a factor.
MOST_SPELLINGS = 100  # Of the few levels of a severity, however carelessly typed.
