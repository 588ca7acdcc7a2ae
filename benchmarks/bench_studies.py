"""Participants' pages beside oTree's, under load, while being killed, and exported.

It needs PostgreSQL's programs, installs oTree into a scratch folder, and takes about eight minutes on two cores.
"""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from benchmarks.harness import Site, environment, wait_for
from benchmarks.postgres import Postgres
from benchmarks.report import Result, report


def _join(folder: Path, env: Mapping[str, str]) -> None:
    """Start Django here, on the site's own data."""
    own = environment(folder / "home", {"DJANGO_SETTINGS_MODULE": "config.settings", **env})
    os.environ.clear()
    os.environ.update(own)
    django.setup()


def on_postgres(folder: Path) -> list[Result]:
    with Postgres() as postgres:
        postgres.execute("CREATE DATABASE hedgelab")
        env = {"DATABASE_URL": postgres.url("hedgelab")}
        with Site(folder, "serve", env=env) as site:
            _join(folder, env)
            from benchmarks import studies_export, studies_load  # These need Django to have started.

            return [
                *studies_load.against_otree(site, postgres, folder),
                *studies_load.paced(site, 1000, "1,000 on PostgreSQL"),
                *studies_load.while_killing(site),
                *studies_load.balance(site),
                *studies_export.export_targets(site),
            ]


def embedded(folder: Path) -> list[Result]:
    with Site(folder, "demo") as site:
        _join(folder, {})
        from apps.runs.models import Answer, Run  # These need Django to have started.
        from benchmarks import studies_load

        wait_for(Answer.objects.exists, "the model's first answer")
        found = studies_load.paced(site, 300, "300 beside a local model")
        assert Run.objects.get().job.is_active, "The model finished before the participants did."
        return found


def _apart(part: Callable[[Path], list[Result]]) -> list[Result]:
    """A process can start Django on one database only."""
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(part, Path(folder)).result()


if __name__ == "__main__":
    report(lambda: [*_apart(on_postgres), *_apart(embedded)])
