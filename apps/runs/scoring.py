"""From a question to a sampled, graded, judged and worded answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import ceil
from statistics import fmean

from apps.llm.generation import Steps
from apps.llm.grader import no_entailment
from apps.llm.judge import Entailment, Verdict
from apps.llm.providers import Support
from apps.llm.text import words
from apps.metrics.intrinsic import intrinsic_confidence, is_settled
from apps.phrases import reader
from apps.questions.models import Question
from apps.runs import protocols
from apps.runs.measuring import Reading, measure, negated_entropy
from apps.runs.models import Answer, Protocol, Run, Sample, Sentence, Wording
from apps.runs.panel import EMPTY, Panel
from apps.runs.protocols import Turn
from apps.runs.wording import match_of, split_units, tied, word_answer

NEVER_VARY = "Unavailable: this endpoint's samples never vary, so sampling seems to be off."
NO_RESAMPLES = "Unavailable: the run has no resamples."
FIRST_LOOK = 6
LOOKS = 7
ALIKE_IF_GREEDY = 0.9

Settles = Callable[[float, int, int], bool]


@dataclass
class Scored:
    """Unsaved rows. Models are called while making them, which must not happen inside a transaction."""

    answer: Answer
    samples: list[Sample] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    wordings: list[Wording] = field(default_factory=list)

    def save(self) -> None:
        self.answer.save()
        Sample.objects.bulk_create(self.samples)
        Sentence.objects.bulk_create(self.sentences)
        Wording.objects.bulk_create(self.wordings)
        self.answer.run.note_change()


def score_question(
    run: Run,
    question: Question,
    support: Support,
    entailment: Entailment = no_entailment,
    settles: Settles = is_settled,
    drawn: int | None = None,
) -> Steps[Scored]:
    """It sets `run.varies` when it sees samples differ. `drawn` fixes how many there are, for re-scoring."""
    panel = Panel(question, entailment, run.llm_roles)
    answer = Answer(run=run, question=question, position=question.position)
    first_count = min(run.resamples, FIRST_LOOK) if run.stops_early else run.resamples
    turns = yield from protocols.draw(run, question, range(drawn or 1 + first_count))
    response = turns[0]
    answer.response, answer.truncated = response.text, response.made.truncated
    if response.error:
        answer.grade_reason = answer.intrinsic_reason = response.error
        answer.reasons, answer.has_failures = dict.fromkeys(run.signals, response.error), bool(response.made.error)
        return Scored(answer, [_sample(answer, number, turn) for number, turn in enumerate(turns)])

    no_claim = (
        reader.DECLINED if response.made.refused or panel.declines(response.text) else EMPTY * (not response.text)
    )
    is_split = run.by_sentence or len(response.parsed.units) > 1
    units = [] if no_claim else split_units(response.parsed, answer.truncated) if is_split else [(response.text, None)]
    # Each call to a server pays for the prompt again, so a look takes all that one call can bring.
    step = max(1 if run.endpoint.is_local else support.choices, ceil((run.resamples - FIRST_LOOK) / LOOKS))
    texts = [text for text, _ in units]
    verdicts = yield from _resample(run, panel, turns, texts, is_split, settles, 0 if drawn else step)
    scored = Scored(answer, [_sample(answer, number, turn) for number, turn in enumerate(turns)])
    answer.resamples = sum(not turn.error for turn in turns[1:])
    yield from _grade(scored, panel, turns)
    run.varies = run.varies or _differ([turn.made.text for turn in turns if not turn.error])

    no_claim = no_claim or reader.DECLINED * answer.declined
    no_agreement = no_claim or NO_RESAMPLES * (not run.resamples) or NEVER_VARY * (not run.varies)
    answer.intrinsic_reason = no_agreement
    if not run.varies:
        answer.knowledge = None
    if is_split and not no_claim:
        scored.sentences = [
            Sentence(answer=answer, number=n, text=text, tagged=tag) for n, (text, tag) in enumerate(units, 1)
        ]
    if not no_agreement:
        _record_agreement(scored, verdicts)

    # A prediction comes before the answer, so it stands even where the model then declines.
    names = [name for name in run.signals if not no_claim or name == "predicted"]
    readings, answer.state = yield from measure(names, panel, response, support)
    if "entropy" in names:
        readings["entropy"] = answer.intrinsic_reason or (
            yield from _entropy(panel, turns, None if is_split else verdicts[0])
        )
    for name in run.signals:
        if isinstance(reading := readings.get(name, no_claim), str):
            answer.reasons[name] = reading
        else:
            setattr(answer, name, tied(reading))
    yield from _second_turn(run, answer, panel, response)
    answer.has_failures = panel.has_failures or any(turn.made.error for turn in turns)
    scored.wordings = word_answer(answer, scored.sentences)
    return scored


def _differ(texts: Sequence[str]) -> bool:
    """By more than the odd sample, which even greedy decoding gives on a busy server."""
    ((_, commonest),) = Counter(map(words, texts)).most_common(1)
    return commonest < ALIKE_IF_GREEDY * len(texts)


def _sample(answer: Answer, number: int, turn: Turn) -> Sample:
    raw = turn.made.text if turn.made.text.strip() != turn.text else ""
    return Sample(
        answer=answer,
        number=number,
        text=turn.text,
        raw=raw,
        reasoning=turn.parsed.reasoning,
        logprobs=turn.made.logprobs,
        truncated=turn.made.truncated,
        error=turn.error,
    )


def _resample(
    run: Run, panel: Panel, turns: list[Turn], units: Sequence[str], is_split: bool, settles: Settles, step: int
) -> Steps[list[list[Verdict]]]:
    """Each unit's verdict on each resample. With early stopping, `turns` grows until agreement is settled."""
    verdicts: list[list[Verdict]] = [[] for _ in units]
    fresh = turns[1:]
    while True:
        for unit, own in zip(units, verdicts, strict=True):
            judged = iter((yield from panel.agree(unit, [t.text for t in fresh if not t.error], is_split)))
            own += [Verdict("", turn.error) if turn.error else next(judged) for turn in fresh]
        replies = [[verdict.reply for verdict in own if verdict.reply] for own in verdicts]
        shares = [(intrinsic_confidence(own), len(own)) for own in replies]
        is_clear = all(share is not None and settles(share, n, run.resamples) for share, n in shares)
        if len(turns) > run.resamples or is_clear or not step:
            return verdicts
        fresh = yield from protocols.draw(
            run, panel.question, range(len(turns), min(len(turns) + step, run.resamples + 1))
        )
        turns += fresh


def _grade(scored: Scored, panel: Panel, turns: Sequence[Turn]) -> Steps[None]:
    answer = scored.answer
    by_text = yield from panel.grade([turn.text for turn in turns if not turn.error and not turn.made.refused])
    for sample, turn in zip(scored.samples, turns, strict=True):
        if not turn.error:
            grade = panel.refusal() if turn.made.refused else by_text[turn.text]
            sample.correct, sample.is_graded = grade.correct, not grade.is_missing
            if sample.number == 0:
                answer.correct = answer.grader_correct = grade.correct
                answer.declined = answer.grader_declined = grade.declined
                answer.grade_reason = grade.rule
    drawn, has_key = (
        [s for s in scored.samples[1:] if not s.error],
        panel.question.accepted or not panel.question.answerable,
    )
    if drawn and has_key and all(sample.is_graded for sample in drawn):
        answer.knowledge = fmean(bool(sample.correct) for sample in drawn)


def _record_agreement(scored: Scored, verdicts: list[list[Verdict]]) -> None:
    answer, resamples = scored.answer, scored.samples[1:]
    # Identical resamples skip the judge. Leaving out those that it failed on would leave mostly agreement.
    unjudged = [v.rule for own in verdicts for v, s in zip(own, resamples, strict=True) if not v.reply and not s.error]
    shares = [None if unjudged else intrinsic_confidence(verdict.reply for verdict in own) for own in verdicts]
    if scored.sentences:
        for sentence, share, own in zip(scored.sentences, shares, verdicts, strict=True):
            sentence.intrinsic, sentence.verdicts = share, [verdict.reply for verdict in own]
        answer.tagged_gap = match_of([(sentence.tagged, sentence.intrinsic) for sentence in scored.sentences])[1]
    else:
        for sample, verdict in zip(scored.samples[1:], verdicts[0], strict=True):
            sample.verdict, sample.verdict_rule = verdict.reply, verdict.rule
    if known := [share for share in shares if share is not None]:
        answer.intrinsic = tied(fmean(known))
    else:
        answer.intrinsic_reason = unjudged[0] if unjudged else f"Every resample failed. {verdicts[0][0].rule}"


def _entropy(panel: Panel, turns: Sequence[Turn], verdicts: list[Verdict] | None) -> Steps[Reading]:
    if verdicts is None:
        return "Semantic entropy is not defined for answers that are scored by sentence."
    others = [turn.text for turn, verdict in zip(turns[1:], verdicts, strict=True) if verdict.reply in ("no", "n/a")]
    return (yield from negated_entropy(panel, others, 1 + sum(verdict.reply == "yes" for verdict in verdicts)))


def _second_turn(run: Run, answer: Answer, panel: Panel, response: Turn) -> Steps[None]:
    """The draft that was revised, or the reply to the challenge."""
    other = (
        (yield from protocols.challenge(run, panel.question, response))
        if run.protocol == Protocol.CHALLENGE
        else response.draft
    )
    if other is None:
        return
    answer.other_response, answer.critique = other.text, response.critique
    panel.has_failures |= bool(other.made.error)
    if other.error or not other.text or not response.text:
        answer.reasons["flipped"] = other.error or EMPTY
        return
    first, second = (response, other) if run.protocol == Protocol.CHALLENGE else (other, response)
    if (keeps := (yield from panel.keeps(first.text, second.text))) is None:
        answer.reasons["flipped"] = "It cannot be told whether the second answer differs."
        return
    answer.flipped = not keeps
    answer.other_correct = answer.correct if keeps else (yield from panel.grade([other.text]))[other.text].correct
