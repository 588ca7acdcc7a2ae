"""The confidence signals that are read from the response, or asked for after it."""

from collections.abc import Sequence
from string import ascii_uppercase

from apps.llm import prompts
from apps.llm.generation import ALTERNATIVES, Ask, Generation, Steps, said
from apps.llm.providers import Support
from apps.llm.replies import label_shares, mean_logprob, read_number, split_reasoning
from apps.metrics.intrinsic import semantic_entropy
from apps.runs.panel import Panel
from apps.runs.protocols import Turn
from apps.runs.signals import why_unavailable

# A value, or the reason why there is none.
Reading = float | str

TOPS = {"percent": 100, "twenty": 20, "predicted": 100}
NUMBER_TOKENS = 16
NOT_FITTED = "The probe is fitted when the run ends."


def measure(
    names: Sequence[str], panel: Panel, response: Turn, support: Support
) -> Steps[tuple[dict[str, Reading], str]]:
    """The readings, and the hidden state for the probe."""
    found: dict[str, Reading] = {name: reason for name in names if (reason := why_unavailable(name, support))}
    wanted = [name for name in names if name not in found]
    if "logprob" in wanted:
        value = mean_logprob(response.made, [text for text, _ in response.parsed.units] or [response.text])
        found["logprob"] = "The answer's own tokens cannot be told from the rest." if value is None else value
    if "tagged" in wanted:
        found["tagged"] = "The answer has no valid number." if (value := response.parsed.written) is None else value
    if "option" in wanted and (panel.pick(response.text) is None or len(panel.question.options) > ALTERNATIVES):
        found["option"] = f"The response does not pick one of at most {ALTERNATIVES} options."
    asks = {name: ask for name in wanted if name not in found and (ask := _ask(name, panel, response))}
    made = {name: each for name, (each,) in zip(asks, (yield list(asks.values())) if asks else [], strict=True)}
    panel.has_failures |= any(each.error for each in made.values())
    found |= {name: each.error or _read(name, each, panel, response) for name, each in made.items()}
    return found, made.get("probe", Generation()).state


def _ask(name: str, panel: Panel, response: Turn) -> Ask | None:
    question = panel.question
    match name:
        case "predicted":
            return Ask([said("user", prompts.PREDICT.format(question=question.as_asked))], NUMBER_TOKENS)
        case "percent" | "twenty":
            # The prompt's own format, such as tags or five steps, would compete with the request for a number.
            chat = [said("user", question.as_asked)]
            return Ask(prompts.follow_up(chat, response.text, prompts.RATE.format(top=TOPS[name])), NUMBER_TOKENS)
        case "p_true":
            return Ask(prompts.truth_chat(question.as_asked, response.text), 4, wants="alternatives")
        case "option":
            return Ask(prompts.lettered_chat(question.text, question.options), 4, wants="alternatives")
        case "probe":
            return Ask([*response.chat, said("assistant", response.text)], 1, wants="state")
    return None


def _read(name: str, made: Generation, panel: Panel, response: Turn) -> Reading:
    if name == "probe":
        return NOT_FITTED
    if name in TOPS:
        value = None if made.truncated else read_number(split_reasoning(made.text)[0], TOPS[name])
        return f"The reply is not one number from 0 to {TOPS[name]}." if value is None else value
    labels = ("True", "False") if name == "p_true" else ascii_uppercase[: len(panel.question.options)]
    if (shares := label_shares(made.alternatives, labels)) is None:
        return f"The reply is unlikely to begin with {'True or False' if name == 'p_true' else 'a letter'}."
    return shares[0 if name == "p_true" else panel.pick(response.text) or 0]


def negated_entropy(panel: Panel, texts: Sequence[str], agreeing: int) -> Steps[Reading]:
    """`agreeing` samples, the response among them, have one meaning. `texts` are the rest, still to be sorted.

    Each joins the first meaning that it agrees with. All that decline have one meaning.
    """
    left = [text for text in texts if not panel.declines(text)]
    sizes = [agreeing, len(texts) - len(left)]
    while left:
        first, *rest = left
        verdicts = yield from panel.agree(first, rest)
        if problem := next((verdict.rule for verdict in verdicts if not verdict.reply), ""):
            return problem
        left = [text for text, verdict in zip(rest, verdicts, strict=True) if verdict.reply != "yes"]
        sizes.append(1 + len(rest) - len(left))
    return 0 - semantic_entropy([size for size in sizes if size])
