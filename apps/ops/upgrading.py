"""Bringing the database up to this version of the code."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from filelock import FileLock

from apps.errors import UserError

ADVISORY_LOCK = 0x4865646765


def dated_path(stem: str, suffix: str) -> Path:
    (folder := Path(settings.HOME, "backups")).mkdir(mode=0o700, exist_ok=True)
    return folder / f"{stem}-{timezone.now():%Y%m%d-%H%M%S-%f}{suffix}"


def is_behind() -> bool:
    loader = MigrationLoader(connection)
    return bool(loader.applied_migrations and loader.graph.nodes.keys() - loader.applied_migrations.keys())


def copy_before_upgrade() -> Path | None:
    """Of an embedded database that has data and is behind. PostgreSQL's operator has `hedgelab backup`."""
    if connection.vendor != "sqlite" or not is_behind():
        return None
    partial = (path := dated_path("before-upgrade", ".sqlite3")).with_suffix(".partial")
    try:
        with closing(sqlite3.connect(partial)) as copy:
            connection.connection.backup(copy)
    except sqlite3.Error as error:
        partial.unlink(missing_ok=True)
        raise UserError(f"The database could not be copied, so it was not upgraded: {error}.") from error
    return partial.rename(path)


@contextmanager
def _alone() -> Iterator[None]:
    """A server's processes all start at once, perhaps on several machines."""
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])


def _create(loader: MigrationLoader) -> None:
    """Straight from the models, which takes a tenth of the time of replaying the migrations."""
    recorder = MigrationRecorder(connection)
    with connection.schema_editor() as editor, transaction.atomic():
        editor.create_model(recorder.Migration)
        for model in apps.get_models():
            if not model._meta.proxy:
                editor.create_model(model)
        recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in loader.graph.nodes)


def upgrade() -> None:
    with _alone():
        loader = MigrationLoader(connection)
        applied, known = set(loader.applied_migrations), set(loader.graph.nodes)
        if any(app in loader.migrated_apps for app, _ in applied - known):
            raise UserError("The database was made by a newer Hedgelab. Upgrade this one.")
        if not connection.introspection.table_names():
            _create(loader)
        elif known - applied:
            call_command("migrate", verbosity=0, interactive=False)
