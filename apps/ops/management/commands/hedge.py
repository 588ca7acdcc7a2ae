from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from math import isnan
from typing import Any

from apps.errors import UserError
from apps.ops.terminal import Progress
from apps.ops.texts import TextCommand
from apps.phrases.lexicons import find_lexicon
from apps.phrases.models import Toolkit
from apps.phrases.ratings import TEXT
from apps.phrases.toolkits import hedged_as_json
from apps.tables.columns import read_columns
from apps.tables.reader import Column
from apps.tables.scales import number, read_probabilities


def _probability(text: str) -> float:
    """A bare number from 1 to 10 could be a rating."""
    with suppress(ValueError):
        value, is_percent = number(text), text.strip().endswith("%")
        if 0 <= value <= 1 and not is_percent:
            return value
        if 0 <= value <= 100 and (is_percent or value > 10):
            return value / 100
    raise ArgumentTypeError(f"“{text}” is not clearly a probability. Write it as 0.7 or 70%")


class Command(TextCommand):
    help = "Word a text so that readers take a given probability from it. Hedges that it has are replaced."
    columns = (TEXT, Column("confidence", ("probability", "intrinsic", "p")))

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--confidence", type=_probability, metavar="P", help="such as 0.7 or 70%%")
        parser.add_argument("--scale", choices=["0-1", "0-100"], help="of the file's confidence, if it is unclear")
        parser.add_argument("--with-number", action="store_true", help="add the number: “likely, about 70%%”")
        parser.add_argument("--model", help="an LLM to write it, in place of the rules")
        parser.add_argument("--audience", default="", help="the audience or style that the LLM writes for")
        parser.add_argument("--whole", action="store_true", help="give the LLM all of a text's sentences at once")

    def _rows(self, options: dict[str, Any]) -> tuple[list[str], list[float | None]]:
        columns = read_columns(self.table(options)) if options["file"] else {}
        texts = columns["text"][:] if columns else [self.text(options)]
        if ("confidence" in columns) == (options["confidence"] is not None):
            raise UserError("Give either --confidence, or a file with a column named “confidence”.")
        if "confidence" not in columns:
            return texts, [options["confidence"]] * len(texts)
        values, scale = read_probabilities(columns["confidence"], options["scale"])
        self.stderr.write(f"Confidence is read as {scale}.")
        return texts, [None if isnan(value) else value for value in values.tolist()]

    def handle(self, *args: Any, **options: Any) -> None:
        (texts, confidences), project = self._rows(options), self.project(options)
        toolkit = Toolkit(
            lexicon=find_lexicon(project, options["lexicon"]),
            with_number=options["with_number"],
            writer=self.model(project, options),
            style=options["audience"],
            is_whole=options["whole"],
        )
        toolkit.check_choices()
        with Progress() as progress:
            hedged = hedged_as_json(toolkit, texts, confidences, self.desk(project, progress))
        if options["json"]:
            self.print_json(hedged)
            return
        for place, each in enumerate(hedged, 1):
            self.stdout.write("".join(char if char.isprintable() or char == "\n" else " " for char in each["hedged"]))
            if each["note"]:
                self.stderr.write(f"Text {place}: {each['note']}")
