"""A backup is a zip file: a manifest, and each table's rows as lines of JSON. It suits either kind of database.

It names the migrations that its tables had, so a later release restores it to that shape and then upgrades it.
"""

import json
import os
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from apps.errors import UserError
from apps.ops.upgrading import dated_path
from apps.progress import Report
from apps.projects.bulk import insert_rows
from apps.projects.models import Project, User, Worker

FORMAT, MANIFEST = 1, "manifest.json"
# Cached figures, and what only living processes mean anything by.
LEFT_OUT = (
    "reports_result",
    "projects_worker",
    "endpoints_gate",
    "projects_user_groups",
    "projects_user_user_permissions",
)
BATCH = 2000


def default_path(stem: str = "hedgelab") -> Path:
    return dated_path(stem, ".zip")


def _our_apps() -> list[Any]:
    return [app for app in apps.get_app_configs() if app.name.startswith("apps.")]


def _our_models() -> list[Any]:
    every = (model for app in _our_apps() for model in app.get_models(include_auto_created=True))
    return [model for model in every if model._meta.db_table not in LEFT_OUT]


@contextmanager
def _one_moment() -> Iterator[None]:
    """A transaction that only reads. Django's own would hold SQLite's write lock, and keep participants waiting."""
    with connection.cursor() as cursor:
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _plain(value: Any) -> str:
    """What both databases read back as the same value. Times are in UTC."""
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return str(getattr(value, "hex", value)).removesuffix("+00:00")


def _batches(model: Any) -> Iterator[list[Any]]:
    quote, meta = connection.ops.quote_name, model._meta
    kinds = {field.column: field.get_internal_type() for field in meta.concrete_fields}
    columns = ", ".join(f"CAST({quote(name)} AS TEXT)" if kinds[name] == "JSONField" else quote(name) for name in kinds)
    key, last, size = quote(meta.pk.column), list[Any](), 1 if "BinaryField" in kinds.values() else BATCH
    with connection.cursor() as cursor:
        while True:
            after = f"WHERE {key} > %s" * len(last)
            cursor.execute(f"SELECT {columns} FROM {quote(meta.db_table)} {after} ORDER BY {key} LIMIT {size}", last)
            if not (rows := cursor.fetchall()):
                return
            yield rows
            last = [rows[-1][list(kinds).index(meta.pk.column)]]


def write_backup(path: Path, report: Report) -> int:
    """It returns the number of rows. The file gets its name only once it is whole."""
    partial, models, tables = path.with_name(f"{path.name}.partial"), _our_models(), dict[str, dict[str, Any]]()
    if path.exists():
        raise UserError(f"{path} exists already. Choose another name.")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive, _one_moment():
                for done, model in enumerate(models):
                    report("Backing up", done, len(models), "tables")
                    kinds = {field.column: field.get_internal_type() for field in model._meta.concrete_fields}
                    table = tables.setdefault(model._meta.db_table, {"columns": kinds, "rows": 0})
                    with archive.open(f"{model._meta.db_table}.jsonl", "w", force_zip64=True) as lines:
                        for rows in _batches(model):
                            lines.write(f"{json.dumps(rows, default=_plain)}\n".encode())
                            table["rows"] += len(rows)
                leaves = [
                    node for node in MigrationExecutor(connection).loader.graph.leaf_nodes() if node[0] in _labels()
                ]
                manifest = {"format": FORMAT, "hedgelab": version("hedgelab"), "migrations": leaves, "tables": tables}
                archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
            file.flush()
            os.fsync(file.fileno())
        partial.rename(path)
    except OSError as error:
        raise UserError(f"{path} could not be written: {error.strerror}.") from error
    finally:
        if partial.is_file():
            partial.unlink()
    report("Backing up", len(models), len(models), "tables")
    return sum(table["rows"] for table in tables.values())


def restore_backup(path: Path, may_replace: bool, report: Report) -> tuple[int, Path | None]:
    """The number of rows, and the backup of what they replaced. All of it is restored, or nothing changes."""
    try:
        with ZipFile(path) as archive:
            manifest, executor = json.loads(archive.read(MANIFEST)), MigrationExecutor(connection)
            targets = [(app, name) for app, name in manifest["migrations"]]
            if manifest["format"] != FORMAT or not executor.loader.graph.nodes.keys() >= set(targets):
                raise UserError(f"{path} was made by a newer Hedgelab, {manifest['hedgelab']}. Upgrade this one.")
            if archive.testzip():
                raise BadZipFile("a checksum is wrong")
            replaced = _make_room(may_replace, report)
            targets += [
                (app, None) for app, _ in executor.loader.graph.leaf_nodes() if app in _labels() - dict(targets).keys()
            ]
            if executor.migration_plan(targets):
                with _in_older_shape(targets, replaced, report):
                    return _load(archive, report), replaced
            return _load(archive, report), replaced
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    except (BadZipFile, IntegrityError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise UserError(f"{path} is damaged, or is not a backup of Hedgelab ({error}).") from error


@contextmanager
def _in_older_shape(targets: list[Any], replaced: Path | None, report: Report) -> Iterator[None]:
    """No transaction spans migrations on both databases, so after a failure what was replaced is loaded again."""
    try:
        _empty()
        MigrationExecutor(connection).migrate(targets)
        yield
        call_command("migrate", verbosity=0, interactive=False)
    except BaseException:
        _empty()
        call_command("migrate", verbosity=0, interactive=False)
        if replaced:
            with ZipFile(replaced) as archive:
                _load(archive, lambda stage, *progress: report(f"Putting back {replaced}", *progress))
        raise


def _labels() -> set[str]:
    return {app.label for app in _our_apps()}


def _make_room(may_replace: bool, report: Report) -> Path | None:
    if Worker.objects.alive().exists():
        raise UserError("Hedgelab is running on this database. Stop it first.")
    if not User.objects.exists() and not Project.objects.exists():
        return None
    if not may_replace:
        raise UserError("There is data here already, and nothing was changed. --replace backs it up, then replaces it.")
    write_backup(replaced := default_path("before-restore"), report)
    return replaced


def _empty() -> None:
    """Sign-ins go too, since their accounts do."""
    kept = ("django_migrations", "django_content_type", "auth_permission")
    tables = [name for name in connection.introspection.django_table_names(only_existing=True) if name not in kept]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))


def _load(archive: ZipFile, report: Report) -> int:
    tables = json.loads(archive.read(MANIFEST))["tables"]
    total, done = sum(table["rows"] for table in tables.values()), 0
    with transaction.atomic(), connection.cursor() as cursor:
        _empty()
        for name, table in tables.items():
            columns = table["columns"]
            if not columns.keys() <= {
                each.name for each in connection.introspection.get_table_description(cursor, name)
            }:
                raise ValueError(f"{name} has other columns")
            binary = [place for place, kind in enumerate(columns.values()) if kind == "BinaryField"]
            for rows in map(json.loads, archive.open(f"{name}.jsonl")):
                for row, place in ((row, place) for place in binary for row in rows):
                    row[place] = b64decode(row[place])
                insert_rows(name, list(columns), rows)
                done += len(rows)
                report("Restoring", done, total, "rows")
        if done != total:
            raise ValueError("rows are missing")
        restored = [model for model in _our_models() if model._meta.db_table in tables]
        for statement in connection.ops.sequence_reset_sql(no_style(), restored):
            cursor.execute(statement)
    return total
