"""The two trainers: TRL's, with only what is particular to RLMF added. This module needs the `train` extra."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from apps.llm.generation import Ask, Chat
from apps.llm.judge import Entailment
from apps.llm.local import Sampler
from apps.llm.prompts import build_chat
from apps.questions.models import Question
from apps.training.groups import JUDGE_NUMBERS, figures_of, read_judgment, score_group, self_judgment
from apps.training.recipe import RLMF, Recipe
from apps.training.rewards import Completion, advantages
from apps.training.sharing import shared_logprobs

VALIDATING, JUDGING = 2**31, 2**31 + 1
FORMAT_BATCH = 8


def shared_settings(model: Any, recipe: Recipe, folder: Path) -> dict[str, Any]:
    is_cpu = model.device.type == "cpu"
    return {
        "output_dir": str(folder),
        "seed": recipe.seed,
        "use_cpu": is_cpu,
        "bf16": model.dtype == torch.bfloat16 and not is_cpu,
        "activation_checkpointing": not is_cpu,
        "ddp_find_unused_parameters": False,
        "lr_scheduler_type": "cosine",
        "warmup_steps": 0.1,
        "logging_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }


def format_trainer(
    model: Any, sampler: Sampler, examples: Sequence[tuple[Chat, str]], recipe: Recipe, folder: Path
) -> SFTTrainer:
    """A tenth of the examples are held out, and the epoch with the least loss on them is kept."""
    rows = []
    for chat, answer in examples:
        prompt = sampler.encode(chat)
        reply = [*sampler.tokenizer.encode(answer, add_special_tokens=False), sampler.tokenizer.eos_token_id]
        rows.append({"input_ids": prompt + reply, "completion_mask": [0] * len(prompt) + [1] * len(reply)})
    cut = max(1, len(rows) // 10)
    config = SFTConfig(
        **shared_settings(model, recipe, folder),
        num_train_epochs=recipe.format_epochs,
        learning_rate=recipe.format_rate,
        per_device_train_batch_size=min(recipe.batch, FORMAT_BATCH),
        per_device_eval_batch_size=min(recipe.batch, FORMAT_BATCH),
        completion_only_loss=True,
        max_length=None,
        eval_strategy="epoch",
        save_strategy="epoch",
        load_best_model_at_end=True,
    )
    data = {"train_dataset": Dataset.from_list(rows[cut:]), "eval_dataset": Dataset.from_list(rows[:cut])}
    return SFTTrainer(model, config, processing_class=sampler.tokenizer, **data)


@dataclass
class Rollouts:
    """Draws and scores groups with the model in training. Seeds follow the step, so resuming changes nothing."""

    sampler: Sampler
    entailment: Entailment
    prompt: Chat
    recipe: Recipe
    drawn: list[tuple[list[int], list[int]]] = field(default_factory=list)

    def groups(self, questions: Sequence[Question], step: int, is_judged: bool) -> list[list[Completion]]:
        recipe, model, numbers = self.recipe, self.sampler.model, tuple(range(self.recipe.group))
        was_training, seeds = model.training, [(recipe.seed, step, *question.seed) for question in questions]
        model.eval()
        asks = {
            place: Ask(build_chat(self.prompt, question.as_asked), recipe.max_tokens, 1, numbers, seeds[place])
            for place, question in enumerate(questions)
        }
        prompts = {place: self.sampler.encode(ask.chat) for place, ask in asks.items()}
        drawn = dict(self.sampler.draw(asks, prompts))
        self.drawn = [(prompts[place], draw.tokens) for place in asks for draw in drawn[place]]
        groups = [
            score_group(question, [self.sampler.decode(draw).text for draw in drawn[place]], self.entailment)
            for place, question in enumerate(questions)
        ]
        judgments = {
            place * recipe.group + number: self_judgment(JUDGE_NUMBERS, question, each.text, (*seed, JUDGING, number))
            for place, (question, seed, group) in enumerate(zip(questions, seeds, groups, strict=True))
            for number, each in enumerate(group)
            if is_judged and each.units
        }
        for key, (made,) in self.sampler.generate(judgments):
            group, number = groups[key // recipe.group], key % recipe.group
            group[number] = replace(group[number], judgment=read_judgment(made))
        model.train(was_training)
        return groups


class RlmfTrainer(GRPOTrainer):
    """Each process gets whole groups. TRL centres a group's rewards, which scaled advantages are not, so those
    replace its own. Standard GRPO takes the same path, and differs by the scaling alone."""

    def __init__(self, model: Any, rollouts: Rollouts, questions: Sequence[Question], folder: Path) -> None:
        recipe = rollouts.recipe
        self.rollouts, self.questions, self.scored = rollouts, questions, list[list[Completion]]()
        size = recipe.per_step * recipe.group
        batch = max(n for n in range(1, recipe.batch + 1) if not size % n)
        config = GRPOConfig(
            **shared_settings(model, recipe, folder),
            max_steps=recipe.steps,
            learning_rate=recipe.rate,
            beta=recipe.kl,
            max_grad_norm=0.1,
            num_generations=recipe.group,
            max_completion_length=recipe.max_tokens,
            per_device_train_batch_size=batch,
            gradient_accumulation_steps=size // batch,
            scale_rewards="none",
            save_steps=recipe.every,
        )
        data = Dataset.from_dict({"prompt": list(map(str, range(len(questions))))})
        tokenizer = rollouts.sampler.tokenizer
        super().__init__(model, _total, config, data, processing_class=tokenizer, rollout_func=self._roll_out)

    def _roll_out(self, prompts: list[str], trainer: Any) -> dict[str, Any]:
        rollouts, recipe = self.rollouts, self.rollouts.recipe
        questions = [self.questions[int(place)] for place in prompts[:: recipe.group]]
        self.scored = rollouts.groups(questions, self.state.global_step, is_judged=recipe.method == RLMF)
        return {
            "prompt_ids": [prompt for prompt, _ in rollouts.drawn],
            "completion_ids": [completion for _, completion in rollouts.drawn],
            "logprobs": None,
            "total": [each.total for each in chain(*self.scored)],
        }

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        output = super()._generate_and_score_completions(inputs)
        ours = [advantages(group, is_scaled=self.rollouts.recipe.method == RLMF) for group in self.scored]
        output["advantages"] = output["advantages"].new_tensor(ours).flatten()
        return output

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Any, attention_mask: Any, logits_to_keep: int, *rest: Any, **options: Any
    ) -> Any:
        if not self.rollouts.sampler.suits_tree or options.get("compute_aux_loss"):
            return super()._get_per_token_logps_and_entropies(
                model, input_ids, attention_mask, logits_to_keep, *rest, **options
            )
        size = options.get("batch_size") or len(input_ids)
        with self.accelerator.autocast():
            batches = zip(input_ids.split(size), attention_mask.split(size), strict=True)
            parts = [shared_logprobs(model, ids, mask, logits_to_keep) for ids, mask in batches]
        return *map(torch.cat, zip(*parts, strict=True)), None

    def latest_figures(self) -> dict[str, Any]:
        return figures_of(gather_object([*chain(*self.scored)]))

    def validate(self, questions: Sequence[Question], on_progress: Callable[[], object]) -> dict[str, Any]:
        """With the same random numbers at every checkpoint, so that they differ by their weights alone."""
        own, found = questions[self.accelerator.process_index :: self.accelerator.num_processes], list[Completion]()
        for start in range(0, len(own), 64):
            on_progress()
            found += chain(*self.rollouts.groups(own[start : start + 64], VALIDATING, is_judged=False))
        return figures_of(gather_object(found))


def _total(total: list[float], **rest: Any) -> list[float | None]:
    return list(total)
