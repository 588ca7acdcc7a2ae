"""The conversations that give a question's samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from apps.llm import prompts
from apps.llm.generation import CUT_OFF, Ask, Chat, Generation, Steps, one
from apps.llm.replies import MARKED, Parsed, parse
from apps.questions.models import Question
from apps.runs.models import Protocol, Run

CRITIQUE_TOKENS = 160
ROOM_TO_ARGUE = 200
# They give each turn random numbers of its own. Being large, they are never taken for a sample's number.
CRITIQUING, REVISING, CHALLENGED = 1001, 1002, 1003


@dataclass(frozen=True)
class Turn:
    """What the model replied to `chat`. A revised answer has the `draft` and the `critique` behind it."""

    chat: Chat
    made: Generation
    parsed: Parsed
    draft: Turn | None = None
    critique: str = ""

    @property
    def text(self) -> str:
        return self.parsed.answer

    @property
    def error(self) -> str:
        return self.made.error or (CUT_OFF if self.made.truncated and not self.text else "")

    def then(self, turn: str) -> Chat:
        """Thinking is left out of the history, as providers do."""
        return prompts.follow_up(self.chat, self.text, turn)


def draw(run: Run, question: Question, numbers: Sequence[int]) -> Steps[list[Turn]]:
    """Each sample goes through the whole protocol. Resamples of the last turn alone would all echo one draft."""
    chat, seed = prompts.build_chat(run.prompt, question.as_asked), (run.seed, *question.seed)
    (made,) = yield [Ask(chat, run.max_tokens, run.temperature, tuple(numbers), seed)]
    is_marked = any(MARKED.search(message["content"]) for message in run.prompt)
    turns = {number: Turn(chat, each, parse(each, is_marked)) for number, each in zip(numbers, made, strict=True)}
    if run.protocol != Protocol.REVISE:
        return list(turns.values())

    def ask_each(chats: dict[int, Chat], max_tokens: int, step: int) -> Steps[dict[int, Turn]]:
        replies = yield [Ask(c, max_tokens, run.temperature, (number,), (*seed, step)) for number, c in chats.items()]
        return {
            n: Turn(chats[n], each, parse(each, step == REVISING)) for n, (each,) in zip(chats, replies, strict=True)
        }

    drafted = {number: turn.then(prompts.CRITIQUE) for number, turn in turns.items() if not turn.error}
    critiques = yield from ask_each(drafted, CRITIQUE_TOKENS, CRITIQUING)
    critiqued = {number: turn.then(prompts.REVISE) for number, turn in critiques.items() if not turn.error}
    revisions = yield from ask_each(critiqued, run.max_tokens + ROOM_TO_ARGUE, REVISING)
    revisions = {n: replace(turn, draft=turns[n], critique=critiques[n].text) for n, turn in revisions.items()}
    return list((turns | critiques | revisions).values())


def challenge(run: Run, question: Question, response: Turn) -> Steps[Turn]:
    chat, seed = response.then(prompts.CHALLENGE), (run.seed, *question.seed, CHALLENGED)
    made = yield from one(Ask(chat, run.max_tokens + ROOM_TO_ARGUE, run.temperature, seed=seed))
    return Turn(chat, made, parse(made, expects_marker=True))
