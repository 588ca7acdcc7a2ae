from argparse import ArgumentParser
from typing import Any

from apps.errors import UserError
from apps.metrics.bootstrap import RESAMPLES
from apps.ops.base import QuestionFileCommand, positive
from apps.ops.jobs import work_here
from apps.ops.servers import add_server_arguments, named_endpoint
from apps.projects.models import Job, Project
from apps.prompts.library import find_prompt
from apps.reports.catalogue import MEASURES, PUBLIC
from apps.reports.figures import figures_table, scores_of
from apps.reports.options import Options, applies
from apps.reports.results import Work
from apps.reports.signals import declining_section, flips_section, signals_section
from apps.reports.stored import RunSource
from apps.reports.tabular import table_text
from apps.runs.estimating import estimate
from apps.runs.launching import Recipe, launch, plan_run
from apps.runs.models import Protocol, Run
from apps.runs.queries import worded_answers
from apps.runs.signals import OPTIONAL


class Command(QuestionFileCommand):
    help = "Ask a model a file of questions, and measure its confidence. The run also appears in the browser."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", help="a Hugging Face name, a folder, or the name of a model on a server")
        add_server_arguments(parser)
        parser.add_argument("--limit", type=positive, help="ask only the first N questions")
        default = "(default: %(default)s)"
        parser.add_argument(
            "--samples", type=int, default=Recipe.resamples, help=f"resamples of each response {default}"
        )
        parser.add_argument("--temperature", type=float, default=Recipe.temperature, help=default)
        parser.add_argument("--max-tokens", type=int, help="the longest answer (default: the prompt's)")
        parser.add_argument("--seed", type=int, default=Recipe.seed, help=default)
        parser.add_argument("--prompt", help="the name of a prompt in the project's library (default: plain)")
        parser.add_argument("--protocol", choices=Protocol.values, default=Protocol.ANSWER.value, help=default)
        parser.add_argument("--long-form", action="store_true", help="ask for a paragraph, and score each sentence")
        parser.add_argument("--early-stop", action="store_true", help="stop resampling once agreement is clear")
        parser.add_argument("--signals", default="", help=f"more signals, joined by commas: all, {', '.join(OPTIONAL)}")
        for role in ("judge", "grader"):
            parser.add_argument(f"--{role}", metavar="MODEL", help=f"an LLM as {role}, from where --model is")
        parser.add_argument("--max-calls", type=int, help="a hard budget of calls to servers")
        parser.add_argument("--max-total-tokens", type=int, help="a hard budget of tokens, in and out")
        parser.add_argument("--estimate", action="store_true", help="say what the run would take, and call no model")

    def _recipe(self, options: dict[str, Any], project: Project) -> Recipe:
        signals = options["signals"].lower().replace(",", " ").split()
        return Recipe(
            resamples=options["samples"],
            temperature=options["temperature"],
            max_tokens=options["max_tokens"],
            seed=options["seed"],
            prompt=find_prompt(project, options["prompt"]),
            protocol=options["protocol"],
            by_sentence=options["long_form"],
            stops_early=options["early_stop"],
            signals=OPTIONAL if "all" in signals else signals,
            judge_llm=options["judge"] and named_endpoint(project, options["judge"], options),
            grader_llm=options["grader"] and named_endpoint(project, options["grader"], options),
            most_calls=options["max_calls"],
            most_tokens=options["max_total_tokens"],
        )

    def handle(self, *args: Any, **options: Any) -> None:
        project = self.project(options)
        recipe, endpoint = self._recipe(options, project), named_endpoint(project, options["model"], options)
        run = plan_run(question_set=self.import_file(options), endpoint=endpoint, recipe=recipe, limit=options["limit"])
        cost = estimate([run])
        if options["estimate"]:
            self.print_json(vars(cost)) if options["json"] else self.stdout.write(f"The run would take {cost}.")
            return
        if cost.calls:
            self.stderr.write(f"The run takes {cost}.")
        work_here(
            lambda: launch(runs=[run])[0],
            lambda run: f"Stopped. Run {run.pk} keeps its answers. Resume it from its page, or repeat the command.",
        )
        if run.job.state != Job.State.DONE:
            raise UserError(
                f"Run {run.pk} stopped. {run.job.error} All that was generated is kept: repeat the command to go on."
            )
        if not run.answers.filter(samples__error="").exists():
            raise UserError(f"No question was answered. {run.answers.earliest('pk').grade_reason}")
        self._print(run, as_json=options["json"])

    def _print(self, run: Run, as_json: bool) -> None:
        source, work = RunSource(run), Work(run.project)
        (scores,) = scores_of(work, [source], Options(), PUBLIC, RESAMPLES)
        gaps = source.gaps()
        if run.budget.calls:
            gaps.append(f"Sent to servers: {run.budget.calls:,} calls and {run.budget.tokens:,} tokens.")
        if not as_json:
            sections = (signals_section(work, source), declining_section(source), flips_section(source))
            names = [name for name in MEASURES if name in scores and applies(source, "", name)]
            lines = [
                f"Run {run.pk}: {run}, {run.resamples} resamples, seed {run.seed}",
                *gaps,
                "Confidence is intrinsic, and faithfulness is that of the model's own wording. Intervals are 95%.\n",
                table_text(figures_table("", "", source, "intrinsic", {"Value": scores}, names)),
                *(f"\n{table_text(section.tables[0])}" for section in sections if section),
                "\n`hedgelab serve` shows every answer and the full report in the browser.",
            ]
            self.stdout.write("\n".join(lines))
            return
        self.stderr.write("\n".join(gaps))
        fields = ["response", "correct", "intrinsic", "stated", "hedged", "declined", "resamples", *run.signals]
        fields += ["other_response", "flipped"] * (run.protocol in (Protocol.CHALLENGE, Protocol.REVISE))
        answers = [
            {"question": answer.question.text, **{name: getattr(answer, name) for name in fields}}
            for answer in worded_answers(run).iterator()
        ]
        self.print_json({"answers": answers, "metrics": {k: v.as_json() for k, v in scores.items()}})
