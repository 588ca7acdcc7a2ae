"""Local models, kept in memory from job to job. This module loads torch, which takes seconds: import it lazily."""

import atexit
import gc
import hashlib
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

from django.conf import settings

from apps.endpoints.adapters import unpacked
from apps.endpoints.models import Adapter
from apps.llm.optional import local_extra
from apps.progress import Report

with local_extra():
    import torch

    from apps.llm.encoder import Encoder
    from apps.llm.hub import fetch_model
    from apps.llm.local import LocalModel
    from apps.llm.nli import EntailmentModel

# These libraries' objects last for good. Searching them for garbage would halt every thread for a third of a second.
gc.freeze()
# But Triton, which comes with torch, prints a page about leaks if its objects are still frozen at exit.
atexit.unregister(gc.freeze)
atexit.register(gc.unfreeze)


MB = 1_000_000

_loaded: dict[str, tuple[tuple[Path, str], Any]] = {}


def chat_model(name: str, role: str, report: Report, adapter: Adapter | None = None) -> tuple[LocalModel, str]:
    def load(folder: Path) -> LocalModel:
        with unpacked(adapter) if adapter else nullcontext() as files:
            return LocalModel(folder, settings.DEVICE, settings.DTYPE, files)

    model, revision = _load(name, role, report, load, f" + {adapter.digest[:12]}" if adapter else "")
    return model, f"{revision}, {str(model.model.dtype).removeprefix('torch.')}"


def unload() -> None:
    """Make room for another process."""
    _loaded.clear()
    gc.collect()
    if torch.accelerator.is_available():
        torch.accelerator.empty_cache()


def entailment_model(name: str, report: Report) -> tuple[EntailmentModel, str]:
    return _load(name, "entailment model", report, lambda folder: EntailmentModel(folder, settings.DEVICE))


def new_encoder(name: str, report: Report) -> Encoder:
    """Not kept, since fitting changes it."""
    return Encoder(_fetch(name, "the encoder", report), settings.DEVICE)


def packed_encoder(identity: str, data: Callable[[], bytes]) -> Encoder:
    """The latest stays in memory."""
    if _loaded.get("reader", (None,))[0] != (Path(), identity):
        _loaded["reader"] = (Path(), identity), Encoder.unpacked(data(), settings.DEVICE)
    return cast(Encoder, _loaded["reader"][1])


def _fetch(name: str, title: str, report: Report) -> Path:
    return fetch_model(name, lambda done, total: report(f"Downloading {title}", done // MB, total // MB, "MB"))


def _load[Loaded](
    name: str, role: str, report: Report, load: Callable[[Path], Loaded], suffix: str = ""
) -> tuple[Loaded, str]:
    """The latest model of each role stays in memory, and roles share a model that they have in common."""
    title = f"the {role}, {name.rpartition('/')[2]}"
    folder = _fetch(name, title, report)
    identity = (folder, _revision(folder) + suffix)
    found = next((model for known, model in _loaded.values() if known == identity), None)
    _loaded.pop(role, None)  # Free the old model first: two may not fit.
    if found is None:
        report(f"Loading {title}", 0, 0, "")
        found = load(folder)
    _loaded[role] = (identity, found)
    return cast(Loaded, found), identity[1]


def _revision(folder: Path) -> str:
    """The commit of a downloaded model, or a fingerprint of the files in a folder."""
    if folder.parent.name == "snapshots":
        return folder.name
    files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file()]
    return f"folder-{hashlib.sha256(repr(sorted(files)).encode()).hexdigest()[:12]}"
