"""Times the product against its peers and its targets: `python -m benchmarks.speed [JOB...]`."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.speed.jobs import api, load, run, small, tall, wide
from benchmarks.speed.sizing import commands, pooled, spark, unordered

JOBS = {
    job.__name__: job
    for job in (api, load, run, tall, wide, small, commands, unordered, pooled, spark)
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"default: all of {', '.join(JOBS)}")
parser.add_argument("--repeats", type=int, default=3)
parser.add_argument(
    "--folder", type=Path, help="keeps the books and the peers' environments for next time"
)
arguments = parser.parse_args()
if unknown := set(arguments.jobs) - set(JOBS):
    parser.error(f"no such job: {', '.join(unknown)}")

print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
with tempfile.TemporaryDirectory() as scratch:
    folder = (arguments.folder or Path(scratch)).resolve()
    folder.mkdir(exist_ok=True)
    for name in arguments.jobs or JOBS:
        print(f"\n{name}: {JOBS[name].__doc__}", flush=True)
        JOBS[name](folder, arguments.repeats)
