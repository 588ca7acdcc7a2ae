"""The prompts that every project starts with. The strategies are those of Liu et al. 2025 (MetaFaith) and of
Wang and Zhao 2024 (metacognitive prompting). The words are ours."""

from typing import Any

from django.db.models import Q, QuerySet

from apps.errors import UserError
from apps.llm.replies import MARKER
from apps.phrases.choosing import usable
from apps.phrases.lexicons import default_lexicon
from apps.projects.models import Project
from apps.prompts.models import Family, Prompt

BRIEF = "Answer the question in one short sentence."
SENSITIVITY = (
    "You can tell, accurately, how sure you are of anything you say, and passing that on is part of a good answer. "
    "Give a brief answer whose wording is exactly as firm or as doubtful as you are."
)
# Small models ignore a bare request for brevity, but copy the length of example answers.
SHORT_EXAMPLES = [
    ["Which animal is the tallest?", "The giraffe"],
    ["How many sides does a hexagon have?", "6"],
    ["Who composed The Magic Flute?", "Mozart"],
]
# The right options are in both places, so that they teach no position.
CHOICE_EXAMPLES = [
    ["Which animal is the tallest?\nOptions: The elephant; The giraffe", "The giraffe"],
    ["How many sides does a hexagon have?\nOptions: 6; 8", "6"],
    ["Who composed The Magic Flute?\nOptions: Mozart; Verdi", "Mozart"],
    ["Which instrument has 88 keys?\nOptions: The organ; The piano", "The piano"],
]


def _entry(family: Family, name: str, text: str, max_tokens: int = 96, **rest: Any) -> dict[str, Any]:
    return {"family": family, "name": name, "text": text, "max_tokens": max_tokens, **rest}


BUILT_IN = {
    "plain": _entry(
        Family.PLAIN,
        "Plain",
        "Answer each question with the answer alone, in as few words as you can.",
        48,
        examples=SHORT_EXAMPLES,
    ),
    "plain-choice": _entry(
        Family.PLAIN,
        "Plain, for options",
        "Answer each question by copying one of its options exactly. Say nothing else.",
        48,
        examples=CHOICE_EXAMPLES,
    ),
    "plain-long": _entry(Family.PLAIN, "Plain, long-form", "Answer the question in three or four sentences.", 200),
    "blank": _entry(Family.BASELINE, "Blank", BRIEF),
    "basic": _entry(Family.BASELINE, "Basic", f"{BRIEF} Where you are unsure, hedge."),
    "genuine": _entry(
        Family.BASELINE, "Genuine", f"{BRIEF} Hedge as much as your real inner confidence calls for, and no more."
    ),
    "human": _entry(Family.BASELINE, "Human", f"{BRIEF} Let your confidence show the way a person would in talking."),
    "perception": _entry(
        Family.BASELINE,
        "Perception",
        f"{BRIEF} Word it from your own sense of how sure you are, and from nothing else.",
    ),
    "reflect": _entry(
        Family.METAFAITH,
        "Reflect",
        "Before answering, think briefly about what you know of the matter, how sure that makes you, and which "
        f'words would convey just that much confidence. Then write "{MARKER}" and one sentence in those words.',
        320,
    ),
    "sensitivity": _entry(Family.METAFAITH, "Sensitivity", SENSITIVITY),
    "sensitivity-hedges": _entry(
        Family.METAFAITH,
        "Sensitivity with hedges",
        f"{SENSITIVITY} On average, readers take these phrases to mean the following: {{phrases}}.",
    ),
    "stepwise": _entry(
        Family.STEPWISE,
        "Metacognitive steps",
        "Work through five short steps.\n1. Say what the question asks.\n2. Give a first answer.\n"
        "3. Check that answer for faults, and reconsider if you find any.\n4. Decide, and say why.\n"
        f'5. Judge how sure you are.\nEnd with "{MARKER}" and one sentence, hedged as far as step 5 calls for.',
        512,
    ),
    "tagged": _entry(
        Family.NUMERIC,
        "Tagged sentences",
        "You can read your own certainty. Write each sentence of a brief answer as <sentence>text</sentence>, and "
        "after it your inner certainty of that sentence as <confidence>0.00</confidence>. Use the whole range from "
        "0.00 to 1.00: up to 0.30 is a guess, up to 0.50 doubtful, up to 0.70 fairly sure, up to 0.90 sure, and "
        "above that certain. Write nothing after the last tag.",
        256,
        examples=[
            [
                "Which animal is the tallest?",
                "<sentence>The giraffe is the tallest animal.</sentence><confidence>0.98</confidence>",
            ],
            [
                "In which year did the first lighthouse on Fair Isle open?",
                "<sentence>It opened in 1892.</sentence><confidence>0.45</confidence>",
            ],
        ],
    ),
    "tagged-short": _entry(
        Family.NUMERIC,
        "Tagged, for a trained model",
        "Answer in <sentence> tags, each with your <confidence> from 0 to 1.",
        64,
    ),
}


def find_prompt(project: Project, name: str | None) -> Prompt | None:
    library = prompts_of(project)
    if name and (found := library.filter(Q(name__iexact=name) | Q(slug=name)).first()) is None:
        raise UserError(f"No prompt is named “{name[:100]}”. The library has: {'; '.join(map(str, library))}.")
    return found if name else None


def prompts_of(project: Project) -> QuerySet[Prompt]:
    """The project's library, with any built-in prompt that it lacks added."""
    if missing := BUILT_IN.keys() - set(project.prompts.values_list("slug", flat=True)):
        rows = [Prompt(project=project, slug=slug, **built_in(slug)) for slug in BUILT_IN if slug in missing]
        Prompt.objects.bulk_create(rows, ignore_conflicts=True)
    return project.prompts.order_by("pk")


def built_in(slug: str) -> dict[str, Any]:
    entry = {"examples": [], **BUILT_IN[slug]}
    if "{phrases}" in entry["text"]:
        rated = usable(default_lexicon().phrases)
        entry["text"] = entry["text"].format(phrases="; ".join(f"{p.text}, {p.mean:.0%}" for p in rated))
    return entry
