"""Times metadpy on the tables given on standard input. It runs in metadpy's own environment, never in ours."""

import json
import sys
import time
from importlib import import_module

import numpy as np

if __name__ == "__main__":
    fit_metad = import_module("metadpy.mle").fit_metad
    fits: list[dict[str, float] | None] = []
    for s1, s2 in np.array(json.load(sys.stdin)):
        start = time.perf_counter()
        try:
            fit = fit_metad(s1, s2, nRatings=len(s1) // 2)
        except ZeroDivisionError:
            fits.append(None)
        else:
            fits.append({"seconds": time.perf_counter() - start, "meta_d": fit["meta_d"]})
    print(json.dumps(fits))
