import pytest
import torch
from scipy import stats
from transformers import AutoConfig, AutoModelForCausalLM

from apps.llm.drawing import Sampling, pick_tokens
from apps.llm.generation import Ask, said
from apps.llm.local import TOO_LONG, plain_logprobs, suits_tree
from apps.llm.plain import PlainSampler
from apps.llm.tree import PREFILL_CHUNK, TokenTree


def sampling(count, max_tokens=8):
    return Sampling({key: [(3, key, number) for number in range(count)] for key in range(61)}, max_tokens=max_tokens)


QUESTIONS = ["What is the capital of Gabon?", "Why is the sky blue?", "Who wrote Emma?", "Name a fruit.", "Is 7 odd?"]
SAMPLING = sampling(6)
TINY = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
TINY_GROUPED = {**TINY, "num_key_value_heads": 2, "intermediate_size": 64}


def tiny(kind, **config):
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, initializer_range=0.3, **config)).eval()


def worst_error(model, prompts, draws):
    return max(
        (torch.tensor(draw.logprobs) - plain_logprobs(model, prompts[key], draw.tokens)).abs().max()
        for key, answers in draws.items()
        for draw in answers
    )


@pytest.fixture(scope="module")
def prompts(local_model):
    return {
        key: local_model.encode([said("system", "Be brief."), said("user", text)]) for key, text in enumerate(QUESTIONS)
    }


@pytest.fixture(scope="module")
def draws(local_model, prompts):
    return dict(TokenTree(local_model.model, local_model.stop_tokens, SAMPLING).sample(prompts))


def test_log_probabilities_match_a_plain_forward_pass(local_model, prompts, draws):
    assert [len(draws[key]) for key in prompts] == [6] * 5
    assert worst_error(local_model.model, prompts, draws) < 1e-3


def test_a_sample_does_not_depend_on_what_it_is_batched_with(local_model, prompts, draws):
    fewer = sampling(3)
    alone = dict(TokenTree(local_model.model, local_model.stop_tokens, fewer, rows=1).sample({1: prompts[1]}))
    assert [draw.tokens for draw in alone[1]] == [draw.tokens for draw in draws[1][:3]]
    assert len({tuple(draw.tokens) for draw in draws[1]}) > 1


def test_slots_are_reused_and_long_or_equal_prompts_stay_right():
    model = tiny("llama", **TINY_GROUPED)
    prompts = {key: [1, 2, 3 + key % 40, 4, 5] for key in range(60)} | {60: [1, 2, *[7, 8, 9] * PREFILL_CHUNK]}
    tree = TokenTree(model, range(10), sampling(5, 12), rows=8)
    assert worst_error(model, prompts, dict(tree.sample(prompts))) < 1e-3
    del prompts[60]
    tree = TokenTree(model, range(10), sampling(5, 12), rows=8)
    widths = [tree.cache.layers[0].width for _ in tree.sample(prompts)]
    assert max(widths) < 150


@pytest.mark.parametrize("temperature", [1.0, 0.5])
def test_tokens_are_drawn_in_proportion(temperature):
    logits = torch.full((1, 700), -torch.inf)
    places = [0, 255, 256, 300, 699]
    logits[0, places] = torch.tensor([0.0, 1.0, -1.0, 0.5, 0.2])
    uniforms = torch.rand(20_000, 2, dtype=torch.double, generator=torch.Generator().manual_seed(0))
    tokens, logprobs = pick_tokens(logits, torch.zeros(20_000, dtype=torch.long), uniforms, temperature)
    expected = (logits[0, places].double() / temperature).softmax(0) * 20_000
    assert stats.chisquare(tokens.bincount()[places], expected).pvalue > 0.01
    assert torch.equal(logprobs, logits.log_softmax(-1)[0, tokens])


@pytest.mark.parametrize(("kind", "config"), [("qwen3", TINY_GROUPED), ("gpt2", TINY)])
def test_other_full_attention_models_are_sampled_rightly(kind, config):
    model, prompts = tiny(kind, **config), {0: [1, 2, 3, 4], 1: [1, 5, 6]}
    assert suits_tree(model)
    tree, plain = (dict(each(model, range(5), SAMPLING).sample(prompts)) for each in (TokenTree, PlainSampler))
    assert worst_error(model, prompts, tree) < 1e-3
    assert [draw.tokens for draw in tree[1]] == [draw.tokens for draw in plain[1]]


@pytest.mark.parametrize(
    ("kind", "config"),
    [
        ("mistral", {**TINY_GROUPED, "sliding_window": 64}),
        ("mamba", {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2}),
        ("bloom", TINY),
        ("mpt", TINY),
    ],
)
def test_a_model_that_the_tree_would_run_wrongly_is_sampled_plainly(kind, config):
    model, prompts = tiny(kind, **config), {0: [1, 2, 3, 4], 1: [1, 5, 6]}
    assert not suits_tree(model)
    assert worst_error(model, prompts, dict(PlainSampler(model, range(5), SAMPLING).sample(prompts))) < 1e-3


def test_an_over_long_question_gets_no_answers_and_stops_no_other(local_model):
    texts = ["a b " * 5000, "Tell me a long story."]
    answers = dict(local_model.generate({k: Ask([said("user", text)], 3, 1, (0, 1)) for k, text in enumerate(texts)}))
    assert [answer.error for answer in answers[0]] == [TOO_LONG] * 2
    assert [(len(answer.logprobs), answer.truncated) for answer in answers[1]] == [(3, True)] * 2
