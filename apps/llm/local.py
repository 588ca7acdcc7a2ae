"""A chat model on this machine, sampled through the token tree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel
from transformers.cache_utils import DynamicCache, DynamicLayer
from transformers.utils import logging

from apps.llm.generation import Generation, ModelError, Sampling
from apps.llm.packing import pack_linear_layers
from apps.llm.tree import TokenTree

Chat = list[dict[str, str]]


def load_pretrained(kind: Any, folder: Path) -> tuple[PreTrainedModel, Any]:
    """Load a model, in float32, and its tokenizer. No code that came with the model is run."""
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model = kind.from_pretrained(folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False)
    except Exception as error:  # Each file format has errors of its own, with no common base.
        raise ModelError(f"The model could not be loaded: {str(error).strip().splitlines()[0]}") from error
    return model.eval(), tokenizer


class LocalModel:
    def __init__(self, folder: Path) -> None:
        self.model, self.tokenizer = load_pretrained(AutoModelForCausalLM, folder)
        if not self.tokenizer.chat_template:
            raise ModelError("The model has no chat template. Choose an instruction-tuned model.")
        pack_linear_layers(self.model)
        check_tree_support(self.model)
        stops = self.model.generation_config.eos_token_id
        # Any control token ends an answer: a small model sometimes opens the next turn without closing its own.
        self.stop_tokens = {*self.tokenizer.all_special_ids, *(stops if isinstance(stops, list) else [stops])}
        self.stop_tokens.discard(None)

    def encode(self, chat: Chat) -> list[int]:
        return list(self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False))

    def generate(
        self, chats: Mapping[int, Chat], sampling: Sampling, on_step: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, list[Generation]]]:
        """Yield each chat's key and answers as it finishes. A chat too long for the model gets none."""
        context = getattr(self.model.config.get_text_config(), "max_position_embeddings", float("inf"))
        prompts = {}
        for key, chat in chats.items():
            prompt = self.encode(chat)
            if len(prompt) + sampling.max_tokens <= context:
                prompts[key] = prompt
            else:
                yield key, []
        for key, draws in TokenTree(self.model, self.stop_tokens, sampling).sample(prompts, on_step):
            yield key, [self._decode(draw.tokens, draw.logprobs) for draw in draws]

    def _decode(self, tokens: list[int], logprobs: list[float]) -> Generation:
        text = self.tokenizer.decode(tokens, skip_special_tokens=True)
        # PostgreSQL cannot store NUL, which a byte-level vocabulary can produce.
        return Generation(text.replace("\0", "").strip(), logprobs, tokens[-1] not in self.stop_tokens)


@torch.inference_mode()
def plain_logprobs(model: PreTrainedModel, prompt: Sequence[int], tokens: Sequence[int]) -> torch.Tensor:
    """The log-probabilities of `tokens` after `prompt`, from one ordinary forward pass."""
    logits = model(input_ids=torch.tensor([[*prompt, *tokens[:-1]]])).logits[0, len(prompt) - 1 :]
    logprobs: torch.Tensor = logits.float().log_softmax(-1)[range(len(tokens)), tokens]
    return logprobs


def check_tree_support(model: PreTrainedModel) -> None:
    """Refuse a model that the tree would run wrongly.

    Windows and recurrent layers show in the configuration. Anything else that goes by a token's place in
    the cache, not by its position id, shows as a difference from a plain forward pass.
    """
    refusal = ModelError(
        f"Models of type {model.config.model_type} cannot be sampled: only those with full attention in "
        "every layer can (no sliding window, recurrent layers or position bias)."
    )
    config = model.config.get_text_config()
    layers = DynamicCache(config=model.config).layers
    if any(type(layer) is not DynamicLayer for layer in layers) or getattr(config, "window_size", None):
        raise refusal
    prompts = {0: [11, 12, 13, 14, 15, 16, 17, 18], 1: [11, 12, 19, 20]}
    try:
        draw = dict(TokenTree(model, (), Sampling(count=2, max_tokens=3)).sample(prompts))[1][-1]
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
        raise refusal from error
    if not torch.allclose(torch.tensor(draw.logprobs), plain_logprobs(model, prompts[1], draw.tokens), atol=1e-3):
        raise refusal
