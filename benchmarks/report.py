"""How every benchmark takes its options and prints its results."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

Result = dict[str, object]


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def result(name: str, value: float | None, target: float, at_least: bool) -> Result:
    met = value is not None and (value >= target if at_least else value <= target)
    return {"name": name, "value": value, "target": target, "met": met}


def reference_file(name: str) -> Path | None:
    if folder := os.environ.get("HEDGELAB_REFERENCE_DATA"):
        return Path(folder, name).resolve()
    note(f"HEDGELAB_REFERENCE_DATA is not set, so {name} is left out.")
    return None


def report(measure: Callable[[], list[Result]]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--json", action="store_true", help="print the results as one JSON list")
    if parser.parse_args().json:
        print(json.dumps(measure()))
        return
    for row in measure():
        value = "not measured" if row["value"] is None else f"{row['value']:,.5g}"
        print(f"{row['name']:<48} {value:>12}  target {row['target']:<6} {'met' if row['met'] else 'NOT MET'}")
