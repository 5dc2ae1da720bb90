"""Plans the scale, which checks the config, the cards and the data before any job starts."""

import sys

from snakemake.logging import logger

from derainbench.pipeline.workflow import Workflow
from derainbench.support.errors import run_reporting_errors
from derainbench.support.gpus import visible_gpus
from derainbench.support.parallel import usable_cores

WORKFLOW = run_reporting_errors(lambda: Workflow(config))
RESULTS = WORKFLOW.results
THREADS = WORKFLOW.plan.settings.threads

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


onstart:
    outputs = [path for job in workflow.dag.needrun_jobs() for path in job.output]
    in_full = workflow.output_settings.verbose or workflow.output_settings.printshellcmds
    terminal = next((handler for handler in logger.handlers if handler.name == "DefaultStreamHandler"), None)
    run_reporting_errors(lambda: WORKFLOW.start(outputs, None if in_full else terminal))


onsuccess:
    print(WORKFLOW.finish(), file=sys.stderr)


onerror:
    print(WORKFLOW.finish(), file=sys.stderr)
