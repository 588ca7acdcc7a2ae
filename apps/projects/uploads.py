"""Uploading a table, and saying which of its columns holds what. Every importer's pages start this way."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from django import forms
from django.utils import timezone

from apps.errors import UserError
from apps.projects.access import ProjectRequest
from apps.projects.models import Project, Upload
from apps.tables.limits import GZIP, check_size
from apps.tables.reader import Table

LIFETIME = timedelta(days=1)
PREVIEW_ROWS = 5
FEW_BYTES = 60_000


def store_upload(*, project: Project, filename: str, data: bytes) -> Upload:
    """Keep a file for its preview, and drop those that were never imported."""
    Upload.objects.filter(created_at__lt=timezone.now() - LIFETIME).only("pk").delete()
    return Upload.objects.create(project=project, filename=filename, data=data)


def weight(data: bytes) -> int:
    """A packed file may hold ten times its size."""
    return len(data) * (10 if data.startswith((GZIP, b"PK")) else 1)


def is_small(upload: Upload) -> bool:
    """Whether it can be imported while someone waits for a page."""
    return weight(bytes(upload.data)) <= FEW_BYTES


@contextmanager
def consumed(project: Project, upload_id: str) -> Iterator[tuple[str, bytes]]:
    """The file's name and bytes. It is dropped once it has been imported, and kept if it is refused."""
    if (upload := project.uploads.filter(pk=upload_id).first()) is None:
        raise UserError("The file has been imported already, or has expired.")
    yield upload.filename, bytes(upload.data)
    upload.delete()


def name_from_file(filename: str) -> str:
    return re.sub(r"(?<=.)\.\w+(\.gz)?$", "", Path(filename).name)


class UploadForm(forms.Form):
    file = forms.FileField(
        max_length=255,
        help_text="CSV, TSV, JSON, JSON Lines or xlsx, also gzipped; up to 200 MB. You will see a preview first.",
    )

    def __init__(self, request: ProjectRequest, label: str) -> None:
        super().__init__(*((request.POST, request.FILES) if request.method == "POST" else ()))
        self.project, self.fields["file"].label = request.project, label

    def store(self, open_table: Callable[[str, bytes], Table]) -> Upload | None:
        """Store a file that can be opened, or else put the reason on the form."""
        if not self.is_valid():
            return None
        file = self.cleaned_data["file"]
        try:
            check_size(file.name, file.size)
            open_table(file.name, data := file.read())
        except UserError as error:
            self.add_error("file", str(error))
            return None
        return store_upload(project=self.project, filename=file.name, data=data)


class MappingForm(forms.Form):
    name = forms.CharField(label="Name of the set", max_length=200)

    def __init__(self, table: Table, labels: Mapping[str, str], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [("", "None"), *((header, header[:60]) for header in table.headers if header)]
        self.columns, matched = [column.name for column in table.columns], table.matched()
        for name in self.columns:
            self.fields[name] = forms.ChoiceField(
                label=labels.get(name), choices=choices, required=False, initial=matched.get(name)
            )

    def mapping(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in self.columns}
