"""Lexicons, readers and the hedger against people's ratings, and a real run's faithfulness once it is hedged.

It takes about twenty minutes on two cores.
"""

from benchmarks.phrases_lexicon import round_trips
from benchmarks.plain import set_up_hedgelab
from benchmarks.report import Result, note, reference_file, report, result


def measure() -> list[Result]:
    gaps = round_trips(file) if (file := reference_file("phrases/capphrase/absolute_judgements.csv")) else {}
    note("; ".join(f"{name} {gap:.2f}" for name, gap in gaps.items()))
    sentences, questions = reference_file("hedged_sentences"), reference_file("questions/SelfAware.json")
    set_up_hedgelab()
    # These need Django to have started.
    from benchmarks.phrases_readers import error_targets, speed_targets
    from benchmarks.phrases_run import faithfulness_targets

    return [
        result("Gap for held-out readers, in points", gaps.get("hedger"), 7.1, at_least=False),
        result("The same with seven phrases", gaps.get("seven"), 7.4, at_least=False),
        *speed_targets(sentences),
        *error_targets(sentences),
        *faithfulness_targets(questions),
    ]


if __name__ == "__main__":
    report(measure)
