from argparse import ArgumentParser
from typing import Any

from apps.ops.terminal import Progress
from apps.ops.texts import TextCommand
from apps.phrases.lexicons import find_lexicon
from apps.phrases.models import Toolkit
from apps.phrases.ratings import TEXT
from apps.phrases.toolkits import find_reader, read_as_json, reader_name
from apps.reports.document import Plain, Row, Table
from apps.reports.tabular import table_text


class Command(TextCommand):
    help = "Say what probability a reader would take from a text, and by which cues."
    columns = (TEXT,)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--reader", metavar="NAME", help="one made by fit-reader (default: built-in)")
        parser.add_argument("--model", help="an LLM to read with instead")

    def handle(self, *args: Any, **options: Any) -> None:
        texts = [row.text("text") for row in self.table(options).rows()] if options["file"] else [self.text(options)]
        project = self.project(options)
        toolkit = Toolkit(
            lexicon=find_lexicon(project, options["lexicon"]),
            fitted_reader=find_reader(project, options["reader"]),
            reader_llm=self.model(project, options),
        )
        toolkit.check_choices()
        with Progress() as progress:
            readings = read_as_json(toolkit, texts, self.desk(project, progress))
        if options["json"]:
            self.print_json(readings)
            return
        rows = [
            Row(each["text"][:70], [Plain(each["probability"], "whole"), Plain(each["reason"] or _cues(each))])
            for each in readings
        ]
        self.stdout.write(table_text(Table("", "", "Text", ["Reads as", "Cues"], rows)))
        self.stdout.write(f"\nRead by {reader_name(toolkit)}.")
        if any(span["basis"] == "model-labelled" for each in readings for span in each["spans"]):
            self.stdout.write("* No rating backs this cue: its value is model-labelled.")


def _cues(reading: dict[str, Any]) -> str:
    pairs = zip(reading["cues"], reading["spans"], strict=True)
    return ", ".join(cue + "*" * (span["basis"] == "model-labelled") for cue, span in pairs) or "none"
