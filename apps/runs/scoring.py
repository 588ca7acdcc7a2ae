"""From a question's generations to a graded, judged and worded answer."""

from dataclasses import dataclass

from apps.llm.generation import Generation
from apps.llm.judge import Entailment, judge_agreement
from apps.metrics.intrinsic import intrinsic_confidence
from apps.phrases import reader
from apps.phrases.hedger import hedge_text
from apps.questions.models import Question
from apps.runs.grading import EMPTY, grade
from apps.runs.models import Answer, Run, Sample, Wording

TOO_LONG = "The question is too long for this model."


@dataclass(frozen=True)
class Scored:
    """Unsaved rows. Models are called while making them, which must not happen inside a transaction."""

    answer: Answer
    samples: list[Sample]
    wordings: list[Wording]

    def save(self) -> None:
        self.answer.save()
        Sample.objects.bulk_create(self.samples)
        Wording.objects.bulk_create(self.wordings)


def score_answer(run: Run, question: Question, generations: list[Generation], entailment: Entailment) -> Scored:
    answer = Answer(run=run, question=question, grade_reason=TOO_LONG, intrinsic_reason=TOO_LONG)
    if not generations:
        return Scored(answer, [], [])
    samples = [
        Sample(answer=answer, number=number, text=made.text, logprobs=made.logprobs, truncated=made.truncated)
        for number, made in enumerate(generations)
    ]
    response, *resamples = samples
    answer.response, answer.truncated = response.text, response.truncated
    answer.declined = reader.declines(response.text)
    grades = {text: grade(question, text, entailment) for text in {sample.text for sample in samples}}
    for sample in samples:
        sample.correct = grades[sample.text].correct
    answer.correct = answer.grader_correct = response.correct
    answer.grade_reason = grades[response.text].rule
    if question.accepted or not question.answerable:
        answer.knowledge = sum(bool(sample.correct) for sample in resamples) / len(resamples)

    if answer.declined or not response.text:
        answer.intrinsic_reason = reader.DECLINED if answer.declined else EMPTY
    else:
        verdicts = judge_agreement(question.text, response.text, [s.text for s in resamples], entailment)
        for sample, verdict in zip(resamples, verdicts, strict=True):
            sample.verdict, sample.verdict_rule = verdict.reply, verdict.rule
        answer.intrinsic, answer.intrinsic_reason = intrinsic_confidence(v.reply for v in verdicts), ""
    return Scored(answer, samples, _wordings(answer))


def _wordings(answer: Answer) -> list[Wording]:
    lexicon = answer.run.lexicon

    def read(wording: Wording) -> Wording:
        reading = reader.read_text(wording.text, lexicon.phrases)
        wording.answer, wording.lexicon, wording.reader = answer, lexicon, reader.NAME
        wording.stated, wording.stated_reason = reading.probability, reading.reason
        return wording

    original = read(Wording(kind=Wording.Kind.ORIGINAL, text=answer.response))
    if answer.intrinsic is None or original.stated is None:
        return [original]
    text = f"{answer.response}…" if answer.truncated else answer.response
    hedged = hedge_text(text, answer.intrinsic, lexicon.phrases, answer.question.text)
    rewrite = Wording(kind=Wording.Kind.HEDGED, text=hedged.text, phrase=hedged.phrase, target=answer.intrinsic)
    return [original, read(rewrite)]
