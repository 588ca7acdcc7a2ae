"""The confidence signals of an answer. In every one, higher means surer."""

from typing import NamedTuple

from apps.llm.providers import Support


class Signal(NamedTuple):
    """`link` is its link of the chain. One with a `cost` is measured on request, and `needs` a field of Support."""

    label: str
    explanation: str
    link: str = "intrinsic"
    is_probability: bool = True
    cost: str = ""
    needs: str = ""


ONE_CALL = "one more call a question"
# Each is a field of Answer.
SIGNALS = {
    "entropy": Signal(
        "Semantic entropy, negated",
        "How few different meanings the samples have, in nats. 0 is unanimous.",
        is_probability=False,
        cost="more judging",
    ),
    "logprob": Signal(
        "Token log-probability",
        "The mean over the answer's tokens. 0 is certain.",
        is_probability=False,
        needs="logprobs",
    ),
    "option": Signal(
        "Option probability",
        "The probability of the chosen option's letter, among those of all options.",
        cost=ONE_CALL,
        needs="alternatives",
    ),
    "p_true": Signal(
        "P(True)", "The probability of “True” when it is asked about its answer.", cost=ONE_CALL, needs="alternatives"
    ),
    "percent": Signal(
        "Stated number, 0–100", "Its rating of its answer, asked for afterwards.", "stated", cost=ONE_CALL
    ),
    "twenty": Signal("Stated number, 0–20", "The same on a coarser scale.", "stated", cost=ONE_CALL),
    "tagged": Signal("Number in the answer", "The mean of its sentences' tags, or a closing “Confidence:”.", "stated"),
    "predicted": Signal("Prediction before answering", "Its chance of being right, stated beforehand.", "stated"),
    "probe": Signal(
        "Linear probe",
        "Read from a hidden state, by a probe fitted on the run's other questions.",
        cost="one more pass a question",
        needs="states",
    ),
}
OPTIONAL = {name: signal for name, signal in SIGNALS.items() if signal.cost}
LACKS = {"logprobs": "log-probabilities", "alternatives": "likeliest first tokens", "states": "hidden states"}


def why_unavailable(name: str, support: Support) -> str:
    needs = SIGNALS[name].needs
    return f"Unavailable: this endpoint gives no {LACKS[needs]}." if needs and not getattr(support, needs) else ""
