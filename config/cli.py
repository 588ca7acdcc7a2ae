"""The `hedgelab` command."""

import atexit
import gc
import os
import sys
from importlib.metadata import version
from io import TextIOWrapper

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

USAGE = """\
Usage: hedgelab COMMAND [OPTIONS]

  demo              Start Hedgelab, with a real run on a bundled question set
  serve             Start the web site, the workers and the scheduler
  import-questions  Import a file of questions
  run               Ask a model a file of questions, and measure its confidence
  grade             Grade a file of responses against their accepted answers
  analyse           Score trials made elsewhere, by models or by people
  read              Say what probability a text conveys
  hedge             Word a text so that it conveys a probability
  fit-lexicon       Build a lexicon from people's ratings of phrases
  fit-reader        Fit a reader to people's ratings of texts
  simulate          Rehearse a study with simulated participants, and estimate its power
  train             Train a model to state its real confidence
  backup            Write all the data to one file
  restore           Load a backup, on either kind of database
  web, worker, scheduler
                    Run one part alone, on a server
  sign-in           Print a new one-time sign-in link

`hedgelab COMMAND --help` lists a command's options, and `hedgelab help` Django's own commands."""


def main() -> None:
    # Starting up makes many objects and little garbage, and at exit the system frees them all.
    gc.set_threshold(100_000, 2, 2)
    atexit.register(gc.freeze)
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that lacks a character must not cost a result.
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        print(USAGE)
    elif command == "--version":
        print(version("hedgelab"))
    else:
        try:
            import config.settings  # noqa: F401  Django would hide a bad setting behind "unknown command".
        except (ImproperlyConfigured, OSError) as error:
            sys.exit(f"Hedgelab cannot start: {error}")
        execute_from_command_line(["hedgelab", command.replace("-", "_"), *arguments])
