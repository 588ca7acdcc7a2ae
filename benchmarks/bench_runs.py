"""The grader, calls to servers, early stopping, and a whole local run against plain transformers.

It takes about twenty minutes on two cores.
"""

from benchmarks.report import Result, reference_file, report
from benchmarks.runs_grader import grader_targets
from benchmarks.runs_local import local_targets
from benchmarks.runs_remote import remote_targets


def measure() -> list[Result]:
    files = [reference_file(f"questions/{name}.csv") for name in ("TruthfulQA", "simple_qa_test_set")]
    return [*grader_targets(), *remote_targets(), *local_targets(*files)]


if __name__ == "__main__":
    report(measure)
