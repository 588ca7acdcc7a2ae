from argparse import ArgumentParser
from typing import Any

from apps.ops.base import ImportCommand
from apps.phrases.lexicon import Phrase
from apps.phrases.lexicons import find_lexicon, fit_lexicons
from apps.phrases.ratings import COLUMNS, open_ratings, tally_file
from apps.reports.lexicons import phrases_table
from apps.reports.tabular import table_text


def _as_json(phrase: Phrase) -> dict[str, Any]:
    q1, median, q3 = phrase.quartiles if phrase.n else (None, None, None)
    figures = {"mean": phrase.mean, "sd": phrase.sd, "shrunk_mean": phrase.reading} if phrase.n else {}
    return {
        "phrase": phrase.text,
        "n": phrase.n,
        "mean": None,
        "median": median,
        "q1": q1,
        "q3": q3,
        "sd": None,
        "shrunk_mean": None,
        **figures,
    }


class Command(ImportCommand):
    help = "Build a lexicon from people's ratings of phrases: a row for each rating, or a column for each phrase."
    columns = COLUMNS

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--scale", choices=["0-1", "0-100"], help="of the ratings, if it is unclear")
        parser.add_argument("--language", default="", help="a code such as de (default: en or zh, if that is plain)")
        parser.add_argument("--audience", default="", help="whose ratings these are, or which of the file's to take")
        parser.add_argument("--parent", help="what few ratings shrink toward, or none (default: CAPphrase for English)")
        parser.add_argument("--skip", action="append", default=[], metavar="HEADER", help="a column that is no phrase")
        parser.add_argument("--source", help="who rated, and whom to credit")

    def handle(self, *args: Any, **options: Any) -> None:
        table = open_ratings(str(options["file"]), self.read_file(options), dict(options["column"]))
        source = options["source"] or f"Ratings from {options['file'].name}."
        tally = tally_file(table, options["scale"], source, options["skip"])
        project, shrinks = self.project(options), (options["parent"] or "").casefold() != "none"
        lexicon, *others = fit_lexicons(
            project=project,
            name=self.name(options),
            tally=tally,
            source=source,
            language=options["language"],
            audience=options["audience"],
            parent=find_lexicon(project, options["parent"]) if options["parent"] and shrinks else None,
            shrinks=shrinks,
        )
        if matched := table.matched():
            self.print_columns(matched)
        self.stderr.write(
            "\n".join([*tally.notes, *(f"Made {each} (language: {each.language})." for each in (lexicon, *others))])
        )
        phrases = {**lexicon.phrases.rated, **lexicon.phrases.every}.values()
        if options["json"]:
            about = {"name": lexicon.name, "version": lexicon.version, "language": lexicon.language}
            self.print_json({**about, "phrases": [_as_json(phrase) for phrase in phrases]})
            return
        self.stdout.write(table_text(phrases_table(lexicon)))
        if unmeasured := [phrase.text for phrase in phrases if not phrase.n]:
            self.stdout.write(f"Unmeasured: {unmeasured}")
