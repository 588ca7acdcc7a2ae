"""Rebuild the default English lexicon from CAPphrase's ratings.

python -m apps.phrases.capphrase absolute_judgements.csv
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from apps.phrases.shipped import ENGLISH_FILE
from apps.tables.reader import Column, read_table

SOURCE = (
    "Kucharski AJ (2026), CAPphrase: Comparative and Absolute Probability phrase dataset, "
    "DOI 10.5281/zenodo.18750055, CC BY 4.0. Counts of all ratings, with no outliers removed."
)


def lexicon_text(ratings: Path) -> str:
    counts: dict[str, list[int]] = defaultdict(lambda: [0] * 101)
    columns = [Column("term", required=True), Column("probability", required=True)]
    for row in read_table(ratings.name, ratings.read_bytes(), columns, {}).rows():
        counts[row.text("term").lower()][int(row.text("probability"))] += 1
    lines = ",\n".join(f"    {json.dumps(term)}: {json.dumps(counts[term])}" for term in sorted(counts))
    return f'{{\n  "source": {json.dumps(SOURCE)},\n  "counts": {{\n{lines}\n  }}\n}}\n'


if __name__ == "__main__":
    ENGLISH_FILE.write_text(lexicon_text(Path(sys.argv[1])))
