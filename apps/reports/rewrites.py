"""A rewritten run's faithfulness, before and after."""

import numpy as np

from apps.metrics.bootstrap import RESAMPLES
from apps.metrics.comparison import against
from apps.metrics.means import mean_of
from apps.metrics.measures import score
from apps.metrics.sheet import Design, Sheet
from apps.phrases.toolkits import reader_name
from apps.projects.formatting import counted
from apps.reports.catalogue import MEASURES, style_of
from apps.reports.document import Axis, Cell, Chart, Document, Figure, Point, Row, Section, Table
from apps.reports.options import method_line
from apps.runs.models import Rewrite
from apps.runs.rewriting import HALF, RECALIBRATED, SOURCES

NAMES = ("cmfg_star", "best_constant", "cmfg", "mfg", "brier", "auroc2")
FIELDS = ("wording__answer__correct", "intrinsic", "before", "before_gap", "wording__stated", "wording__gap")


def sheets_of(rewrite: Rewrite) -> dict[str, Sheet]:
    """Where the reader could read both wordings, both rest on just those answers."""
    rows = list(rewrite.rows.order_by("pk").values_list("wording__answer__question__key", *FIELDS))
    item = np.array([row[0] for row in rows], np.int64)
    correct, intrinsic, *wordings = np.array([row[1:] for row in rows], float).T
    has_both = ~np.isnan(wordings[0] + wordings[2])
    return {
        label: Sheet.of(
            Design(), item=item, correct=correct, intrinsic=intrinsic, stated=stated, confidence=stated, gap=gap
        ).where(has_both | ~has_both.any())
        for label, (stated, gap) in {"Before": wordings[:2], "After": wordings[2:]}.items()
    }


def rewrite_report(rewrite: Rewrite) -> Document:
    sheets, toolkit = sheets_of(rewrite), rewrite.toolkit
    before, after = (score(sheet, NAMES) for sheet in sheets.values())
    rows = []
    for name in NAMES:
        cells: list[Cell] = [Figure(scores[name], style_of(name, Design())) for scores in (before, after)]
        change = (
            None if name == "best_constant" else next(against(sheets["Before"], [sheets["After"]], name, RESAMPLES))
        )
        cells.append(Figure(change.difference, "signed") if change else None)
        rows.append(Row(MEASURES[name].label, cells, MEASURES[name].explanation, link="stated", unit="answer"))
    table = Table("faithfulness", "Before and after", "Figure", ["Before", "After", "Change"], rows, is_dense=False)
    is_circular = rewrite.source in ("intrinsic", RECALIBRATED)
    summary = [
        f"cMFG* goes from {Figure(before['cmfg_star'])} to {Figure(after['cmfg_star'])}."
        + " That is optimistic: the words come from the same resamples that score them." * is_circular,
        f"Saying the same of every answer would get {Figure(after['best_constant']).text} at best.",
    ]
    notes = [f"Target: {SOURCES[rewrite.source].lower()}. Lexicon: {toolkit.lexicon}. Reader: {reader_name(toolkit)}."]
    if rewrite.source == HALF:
        notes.append("The scores are against the other half of the resamples, which had no say in the words.")
    if not toolkit.fitted_reader_id and not toolkit.reader_llm_id:
        notes.append("This reader shares its lexicon with the hedger. A fitted or LLM reader is an independent check.")
    written, answers = rewrite.rows.count(), rewrite.run.answers.count()
    if toolkit.writer:
        fallen = rewrite.rows.filter(fell_back=True).count()
        summary.append(
            f"{toolkit.writer} failed the checks in {fallen:,} of {counted(written, 'answer')}, where the rules "
            f"stepped in."
        )
    notes += [f"Not rewritten, as they decline or lack this confidence: {answers - written:,}."] * (answers > written)
    if unread := written - len(sheets["After"]):
        notes.append(f"Left out, as the reader could not read both: {unread:,}.")
    chart = _chart(sheets)
    section = Section("faithfulness", "Faithfulness", "", [table], [chart] * bool(chart.points))
    return Document(f"Rewrite {rewrite.pk} of {rewrite.run}", summary, notes, [section], method_line(RESAMPLES))


def _chart(sheets: dict[str, Sheet]) -> Chart:
    points: list[Point] = []
    for label, whole in sheets.items():
        sheet = whole.having("stated", "intrinsic")
        tenths = np.floor(sheet["intrinsic"] * 10 + 0.5)
        for tenth in np.unique(tenths):
            own = sheet.where(tenths == tenth)
            mean = mean_of(own["stated"])
            place = {"series": label, "intrinsic": float(own["intrinsic"].mean())}
            points.append({**place, "stated": mean.value, "low": mean.low, "high": mean.high, "n": mean.n})
    axes = Axis("intrinsic", "Intrinsic confidence", is_whole=True), Axis("stated", "Stated confidence", is_whole=True)
    text = "What the wording conveys, at each tenth of intrinsic confidence. A faithful one follows the diagonal."
    return Chart("expression", "Stated against intrinsic", text, "steps", *axes, points, guide="diagonal", is_wide=True)
