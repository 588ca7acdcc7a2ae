"""Progress bars for the terminal."""

import sys
from typing import Any, Self

from tqdm import tqdm


class Progress:
    """Shows a job's stages on stderr, with a bar for each that can be counted."""

    def __init__(self) -> None:
        self.stage = ""
        self.bar: tqdm[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None

    def __call__(self, stage: str, done: int, total: int, unit: str) -> None:
        if stage != self.stage:
            self.__exit__()
            self.stage = stage
            if not unit and not done:
                print(stage, file=sys.stderr)
        if done < total and self.bar is None:
            interval = 0.2 if sys.stderr.isatty() else 5
            self.bar = tqdm(desc=stage, total=total, unit=f" {unit}", mininterval=interval, smoothing=0, position=0)
        if self.bar is not None:
            self.bar.total = total
            self.bar.update(done - self.bar.n)

    def note(self, text: str) -> None:
        if self.bar is not None and text != (self.bar.postfix or ""):
            self.bar.set_postfix_str(text)
