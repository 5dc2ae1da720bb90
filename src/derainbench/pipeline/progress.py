"""One line for each finished job, in place of Snakemake's twenty. Its log file keeps the rest."""

import logging
import sys
import time
from collections.abc import Mapping
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

JOB_FAILED = "the job failed, for the reason above"
_SILENT = (LogEvent.JOB_STARTED, LogEvent.PROGRESS, LogEvent.RESOURCES_INFO, LogEvent.RUN_INFO)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"


class Progress(logging.Filter):
    """For the handler that writes to the terminal."""

    def __init__(self, labels: Mapping[str, str]) -> None:
        """`labels` are by each waiting job's output."""
        super().__init__()
        self._labels, self._ended = labels, 0
        self._running: dict[int, tuple[str, float]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        fields: dict[str, Any] = record.__dict__
        event = fields.get("event")
        if event == LogEvent.JOB_INFO:
            for output in self._labels.keys() & fields["output"]:
                self._running[fields["jobid"]] = self._labels[output], time.monotonic()
        elif event == LogEvent.JOB_FINISHED:
            self._announce(fields["job_id"], "")
        elif event == LogEvent.JOB_ERROR:
            self._announce(fields["jobid"], "FAILED: ")
            if fields["log"]:  # A cluster's job gives its cause there, and not in this terminal.
                print(f"  {fields['rule_msg'] or ''}", *fields["log"], sep="\n  ", file=sys.stderr)
        else:
            return event not in _SILENT and not _is_chatter(record)
        return False

    def _announce(self, job_id: int, outcome: str) -> None:
        if running := self._running.pop(job_id, None):
            label, started = running
            self._ended += not outcome
            count = f"[{self._ended}/{len(self._labels)}]"
            print(f"{count} {outcome}{label} ({duration(time.monotonic() - started)})", file=sys.stderr)


def _is_chatter(record: logging.LogRecord) -> bool:
    """The worker has given the cause of a failure. Snakemake would add only where the rule stands."""
    return JOB_FAILED in str(record.msg) or str(record.msg).startswith(("Select jobs", "Removing output files"))
