"""Which rows are about the same question."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from apps.tables.cells import text_key
from apps.tables.columns import Values

Keys = NDArray[np.int64]


def question_keys(columns: Mapping[str, Values]) -> tuple[Keys, bool]:
    """Each row's key, and whether it comes from the question's text. Texts also pair trials with runs and with
    other files, so they are used if they agree with the ids, or if an id often stands for several."""
    some = next(iter(columns.values()))

    def hashed(name: str) -> Keys:
        if name not in columns:
            return np.zeros(len(some.codes), dtype=np.int64)
        texts = columns[name].texts
        return np.fromiter(map(text_key, texts), np.int64, len(texts))[columns[name].codes]

    by_text, ids = hashed("question"), hashed("item")
    # Ids often start again in each dataset or domain.
    by_id = np.where(ids, ids ^ (hashed("dataset") >> 1) ^ (hashed("domain") >> 2), 0)
    texts, numbers = _distinct(by_text), _distinct(by_id)
    is_by_text = texts > 0 and (texts == numbers or texts > 1.5 * numbers)
    keys = by_text if is_by_text else by_id
    # A row that names no question stands alone.
    return np.where(keys, keys, some.numbers) if keys.any() else keys, is_by_text


def _distinct(keys: Keys) -> int:
    return len(np.unique(keys[keys != 0], return_counts=True)[0])
