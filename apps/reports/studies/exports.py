"""A study's data as files, each written in constant memory."""

import json
from collections.abc import Iterator
from io import RawIOBase
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.http import Http404, StreamingHttpResponse

from apps.participants.models import Mode
from apps.participants.rows import codebook, tidy_rows
from apps.projects.pages import csv_response, download
from apps.reports.tabular import Export
from apps.studies.files import design_text
from apps.studies.models import Study
from apps.studies.registration import formula
from apps.tables.export import csv_chunks

FLAGS = ("failed_checks", "median_ms", "blurs", "pastes")


def responses_export(study: Study, mode: str) -> Export:
    header = list(codebook(study))
    return header, (list(map(row.get, header)) for row in tidy_rows(study, mode))


def codebook_export(study: Study, mode: str) -> Export:
    return ["column", "meaning"], codebook(study).items()


def participants_export(study: Study, mode: str) -> Export:
    def rows() -> Iterator[list[object]]:
        sessions = study.sessions.filter(mode=mode).select_related("version").defer("plan", "version__design")
        for each in sessions.prefetch_related("exclusions").order_by("number").iterator(500):
            reasons = " | ".join(own.reason for own in each.exclusions.all() if not own.reversed_at)
            yield [
                *(
                    each.number,
                    mode,
                    each.version.number,
                    each.cell + 1,
                    each.condition,
                    each.outcome,
                    each.is_excluded,
                ),
                *(reasons, *map(each.flags.get, FLAGS), each.devices, each.consented_at, each.ended_at),
            ]

    header = ["participant", "mode", "version", "cell", "condition", "outcome", "excluded", "exclusion_reason"]
    return [*header, *FLAGS, "resumed", "consented_at", "ended_at"], rows()


def analysis_script(study: Study, data_file: str) -> str:
    """Factors are coded so that the main contrast is one coefficient, with its sign, over the others' levels."""
    model, main = formula(study.design), study.design.contrast
    lines = [f'd <- read.csv("{data_file}", fileEncoding = "UTF-8-BOM", colClasses = "character")']
    if not main:
        return f"{lines[0]}\n# The study is descriptive, and has no model.\n"
    lines += ['d <- subset(d, role == "trial" & analysed == 1)', f"d${main.measure} <- as.numeric(d${main.measure})"]
    for name in (factor.name for factor in study.design.varied if factor.name != "pair"):
        reference = json.dumps(main.first, ensure_ascii=False)
        coded = f"relevel(factor(d${name}), {reference})" if name == main.factor else f"C(factor(d${name}), contr.sum)"
        lines.append(f"d${name} <- {coded}")
    return "\n".join([*lines, f"summary({model})", ""])


class _Outlet(RawIOBase):
    """It cannot seek, so ZipFile writes straight through, and what it has written can be sent."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def taken(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def psych_ds(study: Study, mode: str) -> Iterator[bytes]:
    """A zip file in the layout of the Psych-DS standard."""
    name = f"data/study-{study.pk}_mode-{'imported' if study.is_imported else mode}_data.csv"
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": study.title + " (simulated)" * (mode == "simulated"),
        "description": f"{study.design.label}. {study.design.about} One row for each page that a participant answered.",
        "variableMeasured": [
            {"@type": "PropertyValue", "name": column, "description": text} for column, text in codebook(study).items()
        ],
    }
    with ZipFile(file := _Outlet(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("dataset_description.json", json.dumps(description, ensure_ascii=False, indent=1))
        archive.writestr("analysis/model.R", analysis_script(study, name))
        if not study.is_imported:
            archive.writestr("materials/design.json", design_text(study.design))
        with archive.open(name, "w", force_zip64=True) as data:
            for chunk in csv_chunks(*responses_export(study, mode)):
                data.write(chunk.removeprefix("\ufeff").encode())
                yield file.taken()
    yield file.taken()


TABLES = {"responses": responses_export, "participants": participants_export, "codebook": codebook_export}
NAMES = (*TABLES, "psych-ds", "model")


def study_file(study: Study, mode: str, name: str) -> StreamingHttpResponse:
    stem = f"study-{study.pk}{f'-{mode}' * (mode != Mode.LIVE)}"
    if name == "psych-ds":
        return download(f"{stem}-psych-ds.zip", psych_ds(study, mode))
    if name == "model":
        return download(f"{stem}-model.R", [analysis_script(study, f"{stem}-responses.csv")])
    if name not in TABLES:
        raise Http404
    return csv_response(f"{stem}-{name}.csv", *TABLES[name](study, mode))
