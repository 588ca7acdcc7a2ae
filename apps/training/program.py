"""The process that changes weights: one for each device, started by the training's job.

It works under that job's lease, so once the job is cancelled or taken over it can store nothing.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from accelerate import PartialState
from django.conf import settings
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, TrainerCallback, set_seed

from apps.endpoints.adapters import store_adapter, unpacked
from apps.endpoints.models import Adapter
from apps.llm.hub import fetch_model
from apps.llm.loading import load_pretrained
from apps.llm.local import Sampler
from apps.llm.nli import EntailmentModel
from apps.projects.leases import Lease
from apps.training.models import Part, Training
from apps.training.stages import FORMAT, LEARN, questions_of
from apps.training.trainers import RlmfTrainer, Rollouts, format_trainer

COMPLETE = "complete"


class Program(TrainerCallback):
    """Only the first process writes, to the folder or the database."""

    def __init__(self, lease: Lease) -> None:
        self.lease, self.training = lease, Training.objects.select_related("base").get(job=lease.job_id)
        self.state = PartialState(cpu=settings.DEVICE == "cpu")
        self.device = settings.DEVICE if self.state.num_processes == 1 else str(self.state.device)
        self.trainer: Any = None

    def run(self) -> None:
        """It does one stage, so that the next starts from the stored adapter whether or not it is resumed."""
        training, recipe = self.training, self.training.recipe
        base, tokenizer = load_pretrained(
            AutoModelForCausalLM, _folder(training.base.model), self.device, settings.DTYPE
        )
        sampler = Sampler(base, tokenizer)
        set_seed(recipe.seed)
        if training.format_adapter is None:
            self.stage, self.folder = FORMAT, training.folder / "format"
            config = LoraConfig("CAUSAL_LM", r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules="all-linear")
            self.model: Any = get_peft_model(base, config)
            self._train(format_trainer(self.model, sampler, list(training.examples()), recipe, self.folder))
            if self.state.is_main_process:
                self._keep("format_adapter")
            return
        self.stage, self.folder = LEARN, training.folder / "learn"
        with unpacked(training.format_adapter) as files:
            self.model = PeftModel.from_pretrained(base, files, is_trainable=True)
        rollouts = Rollouts(sampler, EntailmentModel(_folder(training.judge), self.device), training.prompt, recipe)
        self._train(RlmfTrainer(self.model, rollouts, questions_of(training, is_selected=True), self.folder))
        with self.lease.saving():
            Training.objects.filter(pk=training.pk).update(is_trained=True)

    def _train(self, trainer: Any) -> None:
        self.trainer = trainer
        trainer.add_callback(self)
        complete = [marker.parent for marker in self.folder.glob(f"*/{COMPLETE}")]
        last = max(complete, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)
        trainer.train(resume_from_checkpoint=last and str(last))

    def _report(self, note: str = "") -> None:
        if self.state.is_main_process:
            self.lease.report(self.stage, self.trainer.state.global_step, self.trainer.state.max_steps, "steps", note)

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._report()
        if self.stage == LEARN and not state.global_step:
            self._validate(0)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._report()
        if self.stage == LEARN:
            self._record(state.global_step, figures=self.trainer.latest_figures())

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """The checkpoint before goes only once this one is whole, so a full disk costs neither."""
        if self.stage == LEARN:
            self._validate(state.global_step)
        self.state.wait_for_everyone()
        if self.state.is_main_process:
            (latest := self.folder / f"checkpoint-{state.global_step}").joinpath(COMPLETE).touch()
            for folder in {*self.folder.glob("checkpoint-*")} - {latest, Path(state.best_model_checkpoint or "")}:
                shutil.rmtree(folder)

    def _record(self, number: int, **fields: Any) -> None:
        if self.state.is_main_process:
            with self.lease.saving():
                self.training.steps.update_or_create(number=number, defaults=fields)

    def _validate(self, step: int) -> None:
        """A completion that declines or has no valid number scores 0 here, or dodging could pay."""
        questions = questions_of(self.training, part=Part.VALIDATION)
        found = self.trainer.validate(questions, lambda: self._report("Scoring the validation questions."))
        self._record(step, validation=found)
        score = found.get("cmfg_star", 0) * found["scored"]
        if self.state.is_main_process and score > self.training.best_score:
            self._keep("adapter", best_step=step, best_score=score)

    def _keep(self, field: str, **fields: Any) -> None:
        training = self.training
        earlier: Adapter | None = getattr(training, field)
        with TemporaryDirectory(dir=training.folder) as folder:
            self.model.peft_config["default"].base_model_name_or_path = training.base.model
            self.model.save_pretrained(folder, selected_adapters=["default"], save_embedding_layers=False)
            adapter = store_adapter(Path(folder))
        with self.lease.saving():
            Training.objects.filter(pk=training.pk).update(**{field: adapter}, **fields)
        training.refresh_from_db()
        if earlier:
            earlier.delete()


def _folder(name: str) -> Path:
    return fetch_model(name, lambda done, total: None)
