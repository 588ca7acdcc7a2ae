"""The grader, calls to servers, early stopping, and a whole local run against plain transformers.

It takes about half an hour on two cores.
"""

from benchmarks.report import Result, report
from benchmarks.runs_grader import grader_targets
from benchmarks.runs_local import local_targets
from benchmarks.runs_remote import remote_targets


def measure() -> list[Result]:
    return [*grader_targets(), *remote_targets(), *local_targets()]


if __name__ == "__main__":
    report(measure)
