"""Plans the scale, which checks the config, the cards and the data before any job starts."""

import json
import shlex
import sys

from derainbench.support.errors import run_reporting_errors
from derainbench.support.gpus import visible_gpus
from derainbench.support.parallel import usable_cores
from derainbench.plan.graph import Plan

PLAN = run_reporting_errors(lambda: Plan(config))
PUBLICATIONS = run_reporting_errors(PLAN.publications)
RESULTS = PLAN.results
THREADS = PLAN.settings.threads
WORKER = shlex.join([sys.executable, "-m", "derainbench.pipeline.worker", json.dumps(config)])

# Snakemake accepts more cores than the machine has, and jobs that share one only slow each other down.
PROCESSORS = usable_cores()
workflow.register_resource("processors", PROCESSORS)
if GPUS := visible_gpus():
    workflow.register_resource("gpu", len(GPUS))


resource_scopes:
    processors="local",
    gpu="local",


wildcard_constraints:
    name="[^/]+",


onsuccess:
    if (RESULTS / "report.html").exists():
        print(f"The results are in {RESULTS}; start with {RESULTS / 'report.html'}")
