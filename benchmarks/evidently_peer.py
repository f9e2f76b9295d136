"""Run by Evidently's own Python: each line of input starts one drift report on two files."""

import sys
import time

import pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset

old = pd.read_parquet(sys.argv[1])
for _ in sys.stdin:
    started = time.perf_counter()
    new = (pd.read_csv if sys.argv[2].endswith(".csv") else pd.read_parquet)(sys.argv[2])
    Report([DataDriftPreset()]).run(new, old).dict()
    print(time.perf_counter() - started, flush=True)
