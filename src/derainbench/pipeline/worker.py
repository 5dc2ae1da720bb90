"""Runs one job of the workflow, in a process of its own."""

from derainbench.pipeline.orders import read_order
from derainbench.plan.jobs import Job
from derainbench.support.errors import UserError, describe_error, run_reporting_errors
from derainbench.support.files import write_atomically
from derainbench.support.gpus import check_given_gpu, own_gpu
from derainbench.support.process import configure_process


def run_job(job: Job, wants_gpu: bool = False) -> None:
    """Leaves a note of why it failed, if it does."""
    # Written first, because a process that is killed cannot write it.
    write_atomically(job.failure_note, "it was stopped or killed, perhaps for lack of memory")
    try:
        if not job.is_current():
            raise UserError("the data or code changed while the workflow ran. Run it again.")
        if wants_gpu:
            check_given_gpu(in_workflow=True)
        job.run()
    except Exception as error:
        write_atomically(job.failure_note, describe_error(error) or f"{type(error).__name__}: {error}")
        raise
    except KeyboardInterrupt:
        job.failure_note.unlink()
        raise
    job.failure_note.unlink()


def main(output: str) -> None:
    def work() -> None:
        job, wants_gpu = read_order(output)
        with own_gpu(wants_gpu):
            run_job(job, wants_gpu)

    configure_process()
    run_reporting_errors(work)
