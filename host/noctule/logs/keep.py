"""`--keep 'COLUMN>0'`: a row filter that is parsed, and never run as code."""

import operator
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from noctule.errors import BadInput
from noctule.logs.layout import fold
from noctule.logs.numbers import is_missing, parse_number, parse_numbers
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
        """For each row. An empty cell meets no condition on a number."""
        column, compare = table.column(self.column), _COMPARISONS[self.comparison]
        wanted = parse_number(self.value)
        if wanted is None:
            return np.array([compare(fold(text), fold(self.value)) for text in column.texts])[column.codes]
        numbers = parse_numbers(column.texts)
        words = [text for text, number in zip(column.texts, numbers, strict=True) if np.isnan(number)]
        if word := next((word for word in words if not is_missing(word)), None):
            raise BadInput(f"--keep compares {column.name} with a number, but it holds {word!r:.40}; use = or !=.")
        met: NDArray[np.bool_] = compare(numbers, wanted) & ~np.isnan(numbers)
        return met[column.codes]
