"""The entailment model, for work that mostly does without it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.conf import settings

from apps.endpoints.registry import model_name
from apps.llm.judge import Entailment
from apps.progress import Report
lazy from apps.endpoints.loaded import entailment_model


@dataclass
class LazyEntailment:
    """It is loaded only once words cannot settle a matter."""

    report: Report

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return self._model(pairs) if pairs else []

    @cached_property
    def _model(self) -> Entailment:
        return entailment_model(model_name(settings.JUDGE_MODEL), self.report)[0]
