"""Exports of many responses, and the weight of a participant's page."""

import re
import time

from django.db import connection
from django.urls import reverse

from apps.projects.accounts import create_sign_in_link, ensure_administrator
from benchmarks.crowd import Participant, fetch
from benchmarks.harness import Site
from benchmarks.report import Result, note, result
from benchmarks.studies_load import new_study

PEOPLE = 47_620  # With 21 responses each.
COPY_SESSIONS = """
INSERT INTO participants_participantsession (study_id, version_id, digest, mode, number, token, receipt,
    completion_code, cell, condition, plan, due, carried, devices, outcome, is_excluded, flags, consented_at,
    held_until)
SELECT study_id, version_id, digest, mode, n, gen_random_uuid(), left(md5(random()::text), 12), completion_code, cell,
    condition, '[]', due, carried, devices, outcome, is_excluded, flags, consented_at, held_until
FROM participants_participantsession, generate_series(2, %s) n WHERE id = %s"""
COPY_RESPONSES = """
INSERT INTO participants_response (session_id, step, role, item, record, milliseconds, device, created_at)
SELECT s.id, step, role, item, record, milliseconds, device, created_at
FROM participants_response r, participants_participantsession s
WHERE r.session_id = %s AND s.study_id = %s AND s.number > 1 ORDER BY s.id, step"""


def _export(site: Site, people: int) -> float:
    """The most memory that a web process had, in MB."""
    study, link = new_study(site, 1)
    Participant.joining(link).finish()
    with connection.cursor() as cursor:
        cursor.execute(COPY_SESSIONS, [people, first := study.sessions.get().pk])
        cursor.execute(COPY_RESPONSES, [first, study.pk])
        cursor.execute("ANALYZE")
    site.get(create_sign_in_link(user=ensure_administrator()))
    lines, most, started = 0, 0.0, time.perf_counter()
    with site.open(reverse("study-file", args=[study.project_id, study.pk, "responses"])) as response:
        while chunk := response.read(2_000_000):
            lines, most = lines + chunk.count(b"\n"), max(most, site.web_megabytes())
    assert lines == 1 + 21 * people
    note(f"{lines - 1:,} responses exported in {time.perf_counter() - started:.1f} s and {most:.0f} MB")
    return most


def export_targets(site: Site) -> list[Result]:
    small, large = _export(site, PEOPLE // 10), _export(site, PEOPLE)
    page = fetch(Participant.joining(new_study(site, 1)[1]).url)[1]
    weight = sum(len(fetch(site.url + path)[1].encode()) for path in re.findall(r'"(/static/[^"]+\.(?:js|css))"', page))
    return [
        result("Memory for a million responses, over a tenth's", large / small, 1.1, at_least=False),
        result("Script and style on a trial's page, in KB", weight / 1000, 100, at_least=False),
    ]
