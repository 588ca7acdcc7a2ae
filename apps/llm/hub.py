"""Find a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError, RepositoryNotFoundError
from tqdm.auto import tqdm

from apps.llm.generation import ModelError

# A setting that means “never give up” would overflow the system's timer, which ends at 24 days.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)

# Safetensors only: the other weight formats can run code when they are loaded.
FILES: dict[str, Any] = {
    "allow_patterns": ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"],
    "ignore_patterns": ["*/*"],
}


def fetch_model(name: str, on_bytes: Callable[[int, int], None]) -> Path:
    """Return the folder that holds a model. A download reports (bytes done, bytes in all) twice a second."""
    if Path(name).is_dir():
        return Path(name)
    if Path(name).is_absolute():
        raise ModelError(f"There is no model folder at {name}.")
    with suppress(LocalEntryNotFoundError, ValueError):
        folder = Path(snapshot_download(name, local_files_only=True, **FILES))
        if any(folder.glob("*.safetensors")):
            return folder
    return _download(name, on_bytes)


def _download(name: str, on_bytes: Callable[[int, int], None]) -> Path:
    bars: list[Any] = []

    class SilentBar(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs["disable"] = False
            super().__init__(*args, **kwargs)
            if kwargs.get("unit") == "B":
                bars.append(self)

        def display(self, *args: Any, **kwargs: Any) -> None:
            """Count bytes without drawing."""

    result: Future[str] = Future()

    def work() -> None:
        try:
            result.set_result(snapshot_download(name, tqdm_class=SilentBar, **FILES))
        except Exception as error:
            result.set_exception(error)

    # The download has a thread of its own so that `on_bytes` runs in the caller's, and can stop it waiting.
    thread = Thread(target=work, daemon=True)
    thread.start()
    while thread.is_alive():
        on_bytes(max((int(bar.n) for bar in bars), default=0), max((bar.total or 0 for bar in bars), default=0))
        thread.join(0.5)
    if error := result.exception():
        raise ModelError(f"{name} could not be downloaded: {_cause(error)}") from error
    return Path(result.result())


def _cause(error: BaseException) -> str:
    if isinstance(error, RepositoryNotFoundError):
        return "huggingface.co has no public model of that name."
    if isinstance(error, LocalEntryNotFoundError):
        return "huggingface.co could not be reached or refused the request. Check the name and the network."
    return str(error).strip().split("\n")[0]
