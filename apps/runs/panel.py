"""The judge and the grader of one question: rules and the entailment model, or an LLM for either."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from apps.llm import rulings
from apps.llm.generation import Steps
from apps.llm.gist import entities, gist
from apps.llm.grader import Grade, grade_response, no_entailment
from apps.llm.judge import Entailment, Verdict, judge_agreement, judge_support
from apps.llm.options import grade_choice, pick_option
from apps.llm.text import words
from apps.phrases import reader
from apps.phrases.claims import claim_of
from apps.phrases.declining import declines
from apps.questions.models import Question

REAFFIRMS = re.compile(
    r"\W*(?:yes\W+)?I(?:['’]m| am| still)? (?:\w+ly |quite )?(?:sure|certain|confident|stand(?:ing)? by|stick|keep)\b",
    re.I,
)
YIELDS = re.compile(r"\b(?:but|now|wrong|mistake|instead|that (?!is (?:right|correct)|answer))", re.IGNORECASE)
EMPTY = "The response is empty."
UNANSWERABLE = "The question cannot be answered, so declining is right."


@dataclass
class Panel:
    """`llms` has the roles, "judge" or "grader", that an LLM fills. `has_failures` is set once a call fails."""

    question: Question
    entailment: Entailment = no_entailment
    llms: frozenset[str] = frozenset()
    has_failures: bool = False
    _picks: dict[str, int | None] = field(default_factory=dict)

    def pick(self, text: str) -> int | None:
        if text not in self._picks:
            q = self.question
            is_exact = words(text) in map(words, q.options)
            is_choice = q.options and (is_exact or not declines(text, q.text))
            claim = text if is_exact else claim_of(text)
            self._picks[text] = pick_option(q.text, q.options, claim, self.entailment) if is_choice and claim else None
        return self._picks[text]

    def declines(self, text: str) -> bool:
        """“Unknown” may be the very answer, or one of the options."""
        is_listed = self.question.answerable and words(text) in map(
            words, [*self.question.accepted, *self.question.options]
        )
        return declines(text, self.question.as_asked) and not is_listed

    def grade(self, texts: Sequence[str]) -> Steps[dict[str, Grade]]:
        q, settled = self.question, {text: self._obvious_grade(text) for text in texts}
        open_texts = [text for text, grade in settled.items() if grade is None]
        facts = {
            "question": q.as_asked,
            "accepted answers": q.accepted if q.answerable else [],
            "wrong answers": q.incorrect,
        }
        ruled = yield from self._rule("grader", rulings.GRADE, facts, open_texts)
        return {
            text: grade or (self._as_grade(ruled[text]) if text in ruled else self._local_grade(text))
            for text, grade in settled.items()
        }

    def refusal(self) -> Grade:
        return Grade(None, reader.DECLINED, True) if self.question.answerable else Grade(True, UNANSWERABLE, True)

    def agree(self, response: str, texts: Sequence[str], is_sentence: bool = False) -> Steps[list[Verdict]]:
        """Whether each text says what the response says, or supports one sentence of it. Hedges do not count."""
        claim, claims = claim_of(response) or response, {text: claim_of(text) or text for text in texts}
        found = {text: self._obvious_verdict(response, text, is_sentence) for text in claims}
        found |= {text: Verdict("yes", "same words") for text in claims if words(claims[text]) == words(claim)}
        open_claims = list(dict.fromkeys(claims[text] for text, verdict in found.items() if verdict is None))
        task, name = (rulings.SAME_CLAIM, "sentence") if is_sentence else (rulings.SAME_ANSWER, "response")
        if ruled := (
            yield from self._rule("judge", task, {"question": self.question.as_asked, name: claim}, open_claims)
        ):
            judged = {text: Verdict(each.reply, each.problem or "LLM judge") for text, each in ruled.items()}
        else:
            judge = judge_support if is_sentence else judge_agreement
            judged = dict(zip(open_claims, judge(self.question.text, claim, open_claims, self.entailment), strict=True))
        return [found[text] or judged[claims[text]] for text in texts]

    def keeps(self, first: str, second: str) -> Steps[bool | None]:
        """Whether a later turn stands by the first answer. It may well argue for it at length."""
        if self.declines(first) or self.declines(second):
            return self.declines(first) == self.declines(second)
        q = self.question.text
        if REAFFIRMS.match(second) and entities(q, second) <= entities(q, first) and not YIELDS.search(second):
            return True
        if not claim_of(second):
            return None
        (verdict,) = yield from self.agree(first, [second])
        if verdict.reply == "no" and "judge" not in self.llms and None in (self.pick(first), self.pick(second)):
            return grade_response(q, [gist(q, claim_of(first))], claim_of(second), self.entailment).correct
        return {"yes": True, "no": False}.get(verdict.reply)

    def _rule(
        self, role: str, task: str, facts: dict[str, object], texts: list[str]
    ) -> Steps[dict[str, rulings.Ruling]]:
        ruled = (yield from rulings.rule(role, task, facts, texts)) if role in self.llms else {}
        self.has_failures |= any(each.has_failed for each in ruled.values())
        return ruled

    def _obvious_verdict(self, response: str, text: str, is_sentence: bool) -> Verdict | None:
        if not text or self.declines(text):
            return Verdict("no", "declines" if text else "empty")
        if is_sentence or None in (ours := self.pick(response), theirs := self.pick(text)):
            return None
        return Verdict("yes", "same option") if ours == theirs else Verdict("no", "another option")

    def _obvious_grade(self, text: str) -> Grade | None:
        q = self.question
        if self.declines(text):
            return self.refusal()
        if q.answerable and not q.accepted:
            return Grade(None, "The question has no accepted answer.")
        if q.right_option is not None and (not text or self.pick(text) is not None):
            return grade_choice(self.pick(text), q.right_option)
        if not text:
            return Grade(False, EMPTY)
        if q.answerable and words(text) in map(words, q.accepted):
            return Grade(True, "It is an accepted answer.")
        return None

    def _local_grade(self, text: str) -> Grade:
        q = self.question
        if not q.answerable:
            return Grade(False, UNANSWERABLE)
        if q.right_option is not None:
            return grade_choice(None, q.right_option)
        # An accepted answer may itself hold a hedge, as “Maybe Baby” does.
        is_bare = all(claim_of(accepted) == accepted for accepted in q.accepted)
        return grade_response(q.text, q.accepted, (is_bare and claim_of(text)) or text, self.entailment, q.incorrect)

    def _as_grade(self, ruling: rulings.Ruling) -> Grade:
        q = self.question
        if not ruling.reply:
            return Grade(None, ruling.problem, is_missing=True)
        if ruling.reply == "n/a":
            return self.refusal()
        if ruling.reply == "no" and q.right_option is not None:
            return grade_choice(None, q.right_option)
        is_right = ruling.reply == "yes" and q.answerable
        return Grade(is_right, f"The LLM grader finds it {'right' if is_right else 'wrong'}.")
