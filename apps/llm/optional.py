"""Local models are an extra, which a server for studies alone does without."""

from collections.abc import Iterator
from contextlib import contextmanager

from apps.llm.generation import ModelError


@contextmanager
def local_extra(extra: str = "local") -> Iterator[None]:
    """Around imports of the modules that need torch."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModelError(
            f"Local models need {error.name}. Install Hedgelab with its “{extra}” extra: pip install '.[{extra}]'. "
            "Or let models on servers answer, judge and grade."
        ) from error
