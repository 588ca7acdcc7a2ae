"""Participants' pages beside oTree's, under load, while being killed, and exported.

It needs PostgreSQL's programs, installs oTree into a scratch folder, and takes about eight minutes on two cores.
"""

from pathlib import Path

from benchmarks.harness import Site, apart, join_site, wait_for
from benchmarks.postgres import Postgres
from benchmarks.report import Result, report


def on_postgres(folder: Path) -> list[Result]:
    with Postgres() as postgres:
        postgres.execute("CREATE DATABASE hedgelab")
        env = {"DATABASE_URL": postgres.url("hedgelab")}
        with Site(folder, "serve", env=env) as site:
            join_site(folder, env)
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
        join_site(folder, {})
        from apps.runs.launching import Recipe, start_run  # These need Django to have started.
        from apps.runs.models import Answer, Run
        from benchmarks import studies_load

        wait_for(Answer.objects.exists, "the model's first answer")
        demo = Run.objects.get()
        longer = start_run(question_set=demo.question_set, endpoint=demo.endpoint, recipe=Recipe(100))
        found = studies_load.paced(site, 300, "300 beside a local model")
        assert Run.objects.get(pk=longer.pk).job.is_active, "The model finished before the participants did."
        return found


if __name__ == "__main__":
    report(lambda: [*apart(on_postgres), *apart(embedded)])
