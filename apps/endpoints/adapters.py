"""LoRA adapters, kept in the database as zip files so that any worker can load one."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from zipfile import ZipFile

from apps.endpoints.models import Adapter

FILES = ("adapter_config.json", "adapter_model.safetensors")
PART_BYTES = 8_000_000


def store_adapter(folder: Path) -> Adapter:
    """A part at a time, since one row cannot hold a large adapter and one transaction would keep others waiting."""
    with (folder / FILES[1]).open("rb") as weights:
        adapter = Adapter.objects.create(digest=hashlib.file_digest(weights, "sha256").hexdigest())
    with TemporaryFile(dir=folder) as file:
        with ZipFile(file, "w") as archive:
            for name in FILES:
                archive.write(folder / name, name)
        file.seek(0)
        while data := file.read(PART_BYTES):
            adapter.parts.create(data=data)
    return adapter


def adapter_bytes(adapter: Adapter) -> Iterator[bytes]:
    for key in list(adapter.parts.order_by("pk").values_list("pk", flat=True)):
        yield bytes(adapter.parts.get(pk=key).data)


@contextmanager
def unpacked(adapter: Adapter) -> Iterator[Path]:
    with TemporaryDirectory() as folder, TemporaryFile() as file:
        file.writelines(adapter_bytes(adapter))
        ZipFile(file).extractall(folder, FILES)
        yield Path(folder)
