from typing import Any

from django.core.management.commands import migrate

from apps.ops.upgrading import copy_before_upgrade


class Command(migrate.Command):
    """Django's own, so that no way of upgrading skips the copy."""

    def handle(self, *args: Any, **options: Any) -> None:
        if copy := copy_before_upgrade():
            self.stderr.write(f"The database as it was before this upgrade is in {copy}", lambda text: text)
        super().handle(*args, **options)
