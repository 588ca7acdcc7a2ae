"""The entry point of workers and the scheduler: `celery -A config.celery …`."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()

from apps.projects import tasks  # noqa: E402, F401
from apps.projects.broker import app  # noqa: E402

__all__ = ["app"]
