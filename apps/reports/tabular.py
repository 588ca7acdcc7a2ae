"""Tables and charts written as CSV, LaTeX or plain text."""

import re
from collections.abc import Iterable, Sequence

from apps.reports.document import Cell, Chart, Figure, Plain, Table

Export = tuple[Sequence[str], Iterable[Sequence[object]]]

PARTS = ("low", "high", "n", "reason")
LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"${mark}$" for mark in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",
    "]": "{]}",
    "−": "$-$",
    "–": "--",
    "′": "$'$",
    "ₐ": "$_a$",
    "≤": r"$\leq$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "*": "{*}",
    "“": "``",
    "”": "''",
    "·": r"$\cdot$",
}


def table_csv(table: Table) -> Export:
    """Full precision. A column of figures becomes five: the value, its interval, its n and its reason."""
    is_figure = [any(isinstance(row.cells[at], Figure) for row in table.rows) for at in range(len(table.columns))]
    header = [table.corner]
    for column, has_parts in zip(table.columns, is_figure, strict=True):
        header += [column, *(part if column == "Value" else f"{column} {part}" for part in PARTS * has_parts)]

    def values(cell: Cell, has_parts: bool) -> list[object]:
        if isinstance(cell, Figure):
            return [getattr(cell.estimate, part) for part in ("value", *PARTS)]
        return [cell and cell.value, *[None] * len(PARTS) * has_parts]

    return header, (
        [row.label, *(v for each in map(values, row.cells, is_figure, strict=True) for v in each)] for row in table.rows
    )


def chart_csv(chart: Chart) -> Export:
    header = [name for point in chart.points[:1] for name in point if name != "href"]
    return header, ([point[name] for name in header] for point in chart.points)


def _with_n(table: Table) -> tuple[list[str], list[tuple[str, list[Cell]]]]:
    """The header and rows, with a column for n unless there is one."""
    if "n" in table.columns or not any(isinstance(cell, Figure) for row in table.rows for cell in row.cells):
        return [table.corner, *table.columns], [(row.label, row.cells) for row in table.rows]
    sizes = (dict.fromkeys(f"{c.estimate.n:,}" for c in row.cells if isinstance(c, Figure)) for row in table.rows)
    rows = [(row.label, [*row.cells, Plain(" / ".join(n))]) for row, n in zip(table.rows, sizes, strict=True)]
    return [table.corner, *table.columns, "n"], rows


def _escaped(text: str) -> str:
    return re.sub(r"\s+", " ", text).translate(str.maketrans(LATEX))


def table_latex(table: Table, subject: str) -> str:
    notes, (header, rows) = table.notes, _with_n(table)

    def written(cell: Cell) -> str:
        if not isinstance(cell, Figure):
            return _escaped(cell.text) if cell else ""
        value = _escaped(cell.text) + (f"$^{{{notes[cell.estimate.reason]}}}$" if cell.estimate.reason else "")
        interval = rf"{{\scriptsize[{_escaped(', '.join(cell.ends))}]}}" if cell.ends else ""
        return (
            rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{value}\\{interval}\end{{tabular}}"
            if interval and len(header) > 4
            else f"{value} {interval}".strip()
        )

    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}. Labels in scripts other than Latin also need XeLaTeX and a font.",
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{_escaped(f'{subject}. {table.title}, with 95% intervals.')}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
            r"\toprule",
            " & ".join(map(_escaped, header)) + r" \\",
            r"\midrule",
            *(" & ".join([_escaped(label), *map(written, cells)]) + r" \\" for label, cells in rows),
            r"\bottomrule",
            r"\end{tabular}}",
            *(rf"\par{{\footnotesize $^{{{number}}}$ {_escaped(reason)}}}" for reason, number in notes.items()),
            "\\end{table}\n",
        ]
    )


def table_text(table: Table) -> str:
    notes, (header, rows) = table.notes, _with_n(table)

    def written(cell: Cell) -> str:
        if not isinstance(cell, Figure):
            return cell.text if cell else ""
        interval = f" [{', '.join(cell.ends)}]" if cell.ends else ""
        return cell.text + interval + (f" ({notes[cell.estimate.reason]})" if cell.estimate.reason else "")

    lines = [header, *([label, *map(written, cells)] for label, cells in rows)]
    lines = [["".join(char if char.isprintable() else " " for char in text) for text in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligned = ("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)
    return "\n".join([*aligned, *(f"({number}) {reason}" for reason, number in notes.items())])
