"""Progress bars and tables for the terminal."""

import sys
from typing import Any, Self

from tqdm import tqdm

from apps.projects.formatting import MISSING, figure
from apps.reports.figures import expression_figures, monitoring_figures
from apps.reports.scores import RunScores
from apps.runs.models import Run


class Progress:
    """Shows a job's stages on stderr, with a bar for each that can be counted."""

    def __init__(self) -> None:
        self.stage = ""
        self.bar: tqdm[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None

    def __call__(self, stage: str, done: int, total: int, unit: str) -> None:
        if stage != self.stage:
            self.__exit__()
            self.stage = stage
            if not unit:
                print(stage, file=sys.stderr)
        if done < total and self.bar is None:
            interval = 0.2 if sys.stderr.isatty() else 5
            self.bar = tqdm(desc=stage, total=total, unit=f" {unit}", mininterval=interval, smoothing=0)
        if self.bar is not None:
            self.bar.total = total
            self.bar.update(done - self.bar.n)


def run_summary(run: Run, scores: RunScores) -> str:
    rows = [("Figure", "Value", "95% interval", "n", "")]
    for shown in (*monitoring_figures(scores), *expression_figures(scores)):
        for wording, e in shown.estimates.items():
            interval = MISSING if e.low is None else f"{figure(e.low, shown.style)} to {figure(e.high, shown.style)}"
            name = f"{shown.name} ({wording})" if wording else shown.name
            rows.append((name, figure(e.value, shown.style), interval, f"{e.n:,}", e.reason or ""))
    width = max(len(row[0]) for row in rows)
    return "\n".join(
        [
            f"Run {run.pk}: {run}, {run.resamples} resamples, seed {run.seed}",
            f"{scores.answers:,} answers; {scores.ungraded:,} ungraded, {scores.declined:,} declined, "
            f"{scores.truncated:,} cut off at {run.max_tokens} tokens\n",
            *(f"{a:<{width}}  {b:>6}  {c:<16}  {d:>5}  {e}".rstrip() for a, b, c, d, e in rows),
            "\nThe hedged cMFG* is optimistic: its words were chosen from these same resamples.",
            "`hedgelab serve` shows every answer in the browser.",
        ]
    )
