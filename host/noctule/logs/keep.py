"""`--keep 'COLUMN>0'`: a row filter that is parsed, and never run as code."""

import operator
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from noctule.errors import BadInput
from noctule.logs.names import CODE, key_among, label_key
from noctule.logs.numbers import parse_number, parse_numbers
from noctule.logs.table import Table

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_CONDITION = re.compile(f"([^<>=!]+)({'|'.join(_COMPARISONS)})([^<>=]*)")


@dataclass(frozen=True)
class Condition:
    column: str
    comparison: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = _CONDITION.fullmatch(text)
        if not parts or (parts[2][0] in "<>" and parse_number(parts[3].strip()) is None):
            raise BadInput(f"--keep cannot read {text!r}; write it like 'speed>0' or 'mode=manual'.")
        return cls(parts[1].strip(), parts[2], parts[3].strip())

    def holds(self, table: Table) -> NDArray[np.bool_]:
        """For each row. An empty cell or a stray word meets no condition on a number."""
        column, compare = table.column(self.column), _COMPARISONS[self.comparison]
        wanted = parse_number(self.value)
        if wanted is None or (self.comparison[0] in "=!" and CODE.fullmatch(self.value)):
            key = key_among(self.value, column.texts)
            return np.array([compare(label_key(text), key) for text in column.texts])[column.codes]
        numbers = parse_numbers(column.texts)
        if (is_word := column.words(numbers))[column.codes].mean() > 0.5:
            word = column.texts[is_word.argmax()]
            raise BadInput(f"--keep compares {column.name} with a number, but it holds {word!r:.40}; use = or !=.")
        met: NDArray[np.bool_] = compare(numbers, wanted) & ~np.isnan(numbers)
        return met[column.codes]
