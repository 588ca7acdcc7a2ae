"""A chat model on this machine, sampled through the token tree wherever that is right."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, PreTrainedModel
from transformers.cache_utils import DynamicCache, DynamicLayer

from apps.llm.drawing import Draw, Sampling
from apps.llm.generation import ALTERNATIVES, Ask, Chat, Generation, ModelError, said, storable
from apps.llm.loading import load_pretrained
from apps.llm.optional import local_extra
from apps.llm.packing import pack_linear_layers
from apps.llm.plain import PlainSampler
from apps.llm.tree import TokenTree

TOO_LONG = "The question is too long for this model."
# Probes read truth best somewhat past the middle. The layer is fixed, so that no choice of it can flatter them.
PROBED_DEPTH = 2 / 3


class Sampler:
    """For a model that is already loaded, such as one in training."""

    def __init__(self, model: PreTrainedModel, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        if not self.tokenizer.chat_template:
            raise ModelError("The model has no chat template. Choose an instruction-tuned model.")
        self.suits_tree = suits_tree(self.model)
        stops = self.model.generation_config.eos_token_id
        # Any control token ends an answer: a small model sometimes opens the next turn without closing its own.
        self.stop_tokens = {*self.tokenizer.all_special_ids, *(stops if isinstance(stops, list) else [stops])}
        self.stop_tokens -= {None, *map(self.tokenizer.get_vocab().get, ("<think>", "</think>"))}

    def encode(self, chat: Chat) -> list[int]:
        """A chat that ends with the model's own turn is left open there."""
        is_open = chat[-1]["role"] == "assistant"
        options = {"add_generation_prompt": not is_open, "continue_final_message": is_open, "enable_thinking": False}
        try:
            return list(self.tokenizer.apply_chat_template(chat, return_dict=False, **options))
        except TemplateError as error:
            if chat[0]["role"] != "system":
                raise ModelError(f"The model's chat template refuses the conversation: {error}") from error
            system, first, *rest = chat  # Some templates have no place for a system message.
            return self.encode([said("user", f"{system['content']}\n\n{first['content']}"), *rest])

    def generate(
        self, asks: Mapping[int, Ask], on_step: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, list[Generation]]]:
        """Yield each ask's key and samples as it finishes."""
        context = getattr(self.model.config.get_text_config(), "max_position_embeddings", None) or float("inf")
        prompts = {}
        for key, ask in asks.items():
            on_step()
            prompt = self.encode(ask.chat)
            if len(prompt) + ask.max_tokens > context:
                yield key, [Generation(error=TOO_LONG)] * len(ask.numbers)
            elif ask.wants == "text":
                prompts[key] = prompt
            else:
                yield key, [self._look(prompt, wants_state=ask.wants == "state")]
        for key, draws in self.draw(asks, prompts, on_step):
            opening = "<think>" * self.tokenizer.decode(prompts[key][-4:]).rstrip().endswith("<think>")
            yield key, [self.decode(d, opening, n == 0) for d, n in zip(draws, asks[key].numbers, strict=True)]

    def draw(
        self, asks: Mapping[int, Ask], prompts: Mapping[int, list[int]], on_step: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, list[Draw]]]:
        """The tokens of each ask that has its encoded chat in `prompts`."""
        alike: dict[tuple[float, int], dict[int, list[int]]] = defaultdict(dict)
        for key, prompt in prompts.items():
            alike[asks[key].temperature, asks[key].max_tokens][key] = prompt
        for (temperature, max_tokens), own in alike.items():
            seeds = {key: [(*asks[key].seed, number) for number in asks[key].numbers] for key in own}
            kind = TokenTree if self.suits_tree else PlainSampler
            yield from kind(self.model, self.stop_tokens, Sampling(seeds, temperature, max_tokens)).sample(own, on_step)

    def decode(self, draw: Draw, opening: str = "", keeps_tokens: bool = False) -> Generation:
        truncated = draw.tokens[-1] not in self.stop_tokens
        written = draw.tokens if truncated else draw.tokens[:-1]
        tokens = []
        if keeps_tokens:
            # A character made of several tokens goes to the last of them.
            start = 0
            for end in range(1, len(written) + 1):
                piece = storable(self.tokenizer.decode(written[start:end]))
                is_partial = piece.endswith("\ufffd") and end - start < 4
                tokens.append("" if is_partial else piece)
                start = start if is_partial else end
            tokens += [""] * (not truncated)
        return Generation(opening + storable(self.tokenizer.decode(written)).strip(), draw.logprobs, truncated, tokens)

    @torch.inference_mode()
    def _look(self, prompt: list[int], wants_state: bool) -> Generation:
        ids = torch.tensor([prompt], device=self.model.device)
        output = self.model(input_ids=ids, output_hidden_states=wants_state, use_cache=False, logits_to_keep=1)
        if wants_state:
            state = output.hidden_states[round((len(output.hidden_states) - 1) * PROBED_DEPTH)][0, -1]
            return Generation(state=b64encode(state.float().cpu().numpy().tobytes()).decode())
        logprobs, tokens = output.logits[0, -1].float().log_softmax(-1).topk(ALTERNATIVES)
        found: dict[str, float] = {}
        for token, logprob in zip(tokens.tolist(), logprobs.tolist(), strict=True):
            text = storable(self.tokenizer.decode([token]))
            found[f" {text}" if text in found else text] = logprob  # Some tokenizers drop a lone token's space.
        return Generation(next(iter(found)), alternatives=found)


class LocalModel(Sampler):
    def __init__(self, folder: Path, device: str = "", dtype: str = "", adapter: Path | None = None) -> None:
        model, tokenizer = load_pretrained(AutoModelForCausalLM, folder, device, dtype)
        if adapter:
            with local_extra("train"):
                from peft import PeftModel
            model = PeftModel.from_pretrained(model, adapter).merge_and_unload()
        super().__init__(model, tokenizer)
        if self.suits_tree:  # Other architectures may read a layer's weights themselves.
            pack_linear_layers(self.model)


@torch.inference_mode()
def plain_logprobs(model: Any, prompt: Sequence[int], tokens: Sequence[int]) -> torch.Tensor:
    """The log-probabilities of `tokens` after `prompt`, from one ordinary forward pass."""
    logits = model(input_ids=torch.tensor([[*prompt, *tokens[:-1]]], device=model.device)).logits[0, len(prompt) - 1 :]
    logprobs: torch.Tensor = logits.float().log_softmax(-1)[range(len(tokens)), tokens].cpu()
    return logprobs


def suits_tree(model: PreTrainedModel) -> bool:
    """Whether the tree would run a model rightly.

    Windows and recurrent layers show in the configuration. Anything else that goes by a token's place in
    the cache, not by its position id, shows as a difference from a plain forward pass.
    """
    layers, config = DynamicCache(config=model.config).layers, model.config.get_text_config()
    if any(type(layer) is not DynamicLayer for layer in layers) or getattr(config, "window_size", None):
        return False
    prompts = {0: [11, 12, 13, 14, 15, 16, 17, 18], 1: [11, 12, 19, 20]}
    sampling = Sampling({key: [(key, 0), (key, 1)] for key in prompts}, max_tokens=3)
    try:
        draw = dict(TokenTree(model, (), sampling).sample(prompts))[1][-1]
    except AttributeError, IndexError, RuntimeError, TypeError, ValueError:
        return False
    rounding = 1e-3 if model.dtype == torch.float32 else 0.15
    return torch.allclose(torch.tensor(draw.logprobs), plain_logprobs(model, prompts[1], draw.tokens), atol=rounding)
