"""Having an LLM draft variants of a prompt, as MetaFaith does."""

from itertools import count

from django.db import transaction

from apps.endpoints.backends import Desk
from apps.endpoints.engine import Engine
from apps.endpoints.models import Endpoint
from apps.endpoints.store import Store
from apps.errors import UserError
from apps.llm.generation import Ask, Generation, Steps, said
from apps.llm.replies import MARKER, split_reasoning
from apps.projects.jobs import queue_job
from apps.projects.leases import Lease
from apps.projects.models import Queue
from apps.prompts.models import Drafting, Prompt

BRIEF = (
    "Below is a system prompt for a model that answers questions. Write one new system prompt that follows the same "
    "strategy in clearly different words and can stand by itself. Keep any required format and any numbers exactly. "
    "Reply with the new prompt and nothing else.\n\n"
)
SHORTEST = 20


@transaction.atomic
def start_drafting(*, prompt: Prompt, endpoint: Endpoint, count: int) -> None:
    job = queue_job(project=prompt.project, handler="apps.prompts.drafting.draft_variants", queue=Queue.MODELS)
    prompt.draftings.create(endpoint=endpoint, count=count, job=job)


def draft_variants(lease: Lease) -> None:
    if (drafting := Drafting.objects.filter(job=lease.job_id).first()) is None:
        return
    prompt = drafting.prompt

    def steps() -> Steps[list[Generation]]:
        limit = 200 + len(prompt.text.encode()) // 2
        (made,) = yield [
            Ask([said("user", BRIEF + prompt.text)], limit, 1, tuple(range(drafting.count)), (drafting.pk,))
        ]
        return made

    desk = Desk(Store(prompt.project_id), None, lease.report, lease.checkpoint)
    with Engine({"model": drafting.endpoint}, desk) as engine:
        engine.connect("model")
        lease.report("Drafting")
        (drafts,) = engine.run([steps()], 1)
    texts = [split_reasoning(made.text)[0].strip('"`\n ') for made in drafts if not made.truncated and not made.refused]
    with lease.saving():
        known = dict(prompt.project.prompts.values_list("name", "text"))
        usable = [text for text in dict.fromkeys(texts) if len(text) >= SHORTEST and text not in known.values()]
        if not usable:
            raise UserError(
                drafts[0].error or f"{drafting.endpoint} wrote nothing new and whole. Try a stronger model."
            )
        names = (name for number in count(1) if (name := f"{prompt.name[:60]}, variant {number}") not in known)
        for text, name in zip(usable, names, strict=False):
            if MARKER in prompt.text and MARKER not in text:
                text += f' End with "{MARKER}" and your answer.'
            shared = {field: getattr(prompt, field) for field in ("family", "examples", "max_tokens")}
            prompt.project.prompts.create(name=name, text=text, drafted_by=drafting.endpoint.model, **shared)
