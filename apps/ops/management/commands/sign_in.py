from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from apps.errors import UserError
from apps.ops.base import LAST_ADDRESS, HedgelabCommand
from apps.projects.accounts import create_sign_in_link, ensure_administrator
from apps.projects.models import User


class Command(HedgelabCommand):
    help = "Print a one-time sign-in link, which also lets its user set a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="default: the first administrator")
        parser.add_argument("--create", action="store_true", help="make the account if there is none")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["username"]
        user = User.objects.filter(username__iexact=name).first() if name else ensure_administrator()
        if user is None and not options["create"]:
            raise UserError(f"There is no account named “{name}”. Add --create to make it.")
        user = user or User.objects.create_user(name)
        site = settings.PUBLIC_URL or (LAST_ADDRESS.read_text() if LAST_ADDRESS.exists() else "http://127.0.0.1:8000")
        self.stdout.write(site + create_sign_in_link(user=user))
