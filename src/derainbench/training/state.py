"""Everything that changes while a run trains, which is what a checkpoint holds."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import Tensor

from derainbench.methods.building import build_network
from derainbench.support.errors import UserError
from derainbench.training.batches import Sampler
from derainbench.training.checkpoints import restore_training_state, training_state
from derainbench.training.keeping import Best, MovingAverage, Weights
from derainbench.training.rate_factors import scale_updates
from derainbench.training.runs import Run
from derainbench.training.schedule import step_at
from derainbench.training.steps import Learner, NotFinite
from derainbench.training.validation import Validator, completes_part

_LOG_ROWS, _LOG_ROWS_OF_A_LONG_RUN, _LONG_RUN = 100, 1000, 50_000


@dataclass
class Progress:
    iteration: int = 0
    seconds: float = 0.0
    processor_seconds: float = 0.0  # of all threads; other work on the machine hardly changes it
    recent_losses: list[float] = field(default_factory=list)  # since the last row of the log
    log: list[dict[str, Any]] = field(default_factory=list)


class TrainingState:
    def __init__(self, run: Run, device: torch.device, initial: Weights | None = None) -> None:
        self._recipe, self.total = run.recipe, sum(run.recipe.iterations)
        self.learner, self.progress = Learner(run.card, run.recipe, run.seed, device), Progress()
        if initial is not None:
            self.learner.network.load_state_dict(initial)
        scale_updates(self.learner.network, self.learner.optimiser, run.recipe.rate_factors or {})
        self._average = MovingAverage(run.recipe.ema, self.learner.network.state_dict()) if run.recipe.ema else None
        self._best = Best() if run.recipe.keep == "best" else None
        # Validation has a network of its own, so it cannot touch the one that learns.
        self._validated_network, self._validate = build_network(run.card).to(device), Validator(run.data, run.recipe)

    @property
    def current_weights(self) -> Weights:
        return self._average.weights if self._average else self.learner.network.state_dict()

    @property
    def kept_weights(self) -> Weights:
        return self._best.weights if self._best else self.current_weights

    @property
    def kept_iteration(self) -> int:
        return self._best.iteration if self._best else self.progress.iteration

    def advance(self, sampler: Sampler) -> dict[str, Any] | None:
        """One iteration. Returns the log's new row, if it has gained one."""
        progress, started, used = self.progress, time.monotonic(), time.process_time()
        progress.recent_losses.append(self.learner.step(progress.iteration, sampler))
        if self._average:
            self._average.update(self.learner.network.state_dict(), progress.iteration)
        progress.iteration += 1
        progress.seconds += time.monotonic() - started
        progress.processor_seconds += time.process_time() - used
        validates = self._validate.is_due(progress.iteration)
        rows = _LOG_ROWS if self.total < _LONG_RUN else _LOG_ROWS_OF_A_LONG_RUN
        if not (validates or completes_part(progress.iteration, self.total, rows)):
            return None
        loss = sum(progress.recent_losses) / len(progress.recent_losses)
        row = asdict(step_at(self._recipe, progress.iteration - 1))
        row |= {"iteration": progress.iteration, "loss": loss, "seconds": progress.seconds}
        if validates:
            row |= self._validation_scores()
            if self._best:
                self._best.consider(self.current_weights, row["validation_psnr"], progress.iteration)
        progress.log.append(row)
        progress.recent_losses.clear()
        return row

    def _validation_scores(self) -> dict[str, float | str]:
        self._validated_network.load_state_dict(self.current_weights)
        try:
            return self._validate(self._validated_network)
        except UserError as error:
            raise NotFinite(f"{error} at iteration {self.progress.iteration}") from error

    def checkpoint(self) -> tuple[Weights, dict[str, Any]]:
        tensors, outline = training_state(self.learner.network, self.learner.optimiser)
        record: dict[str, Any] = {"progress": asdict(self.progress), "optimiser": outline}
        if self._average:
            tensors |= {f"average.{name}": tensor for name, tensor in self._average.weights.items()}
        if self._best:
            tensors |= {f"best.{name}": tensor for name, tensor in self._best.weights.items()}
            record["best"] = [self._best.psnr, self._best.iteration]
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise NotFinite(f"the weights are not finite at iteration {self.progress.iteration}")
        return tensors, record

    def restore(self, tensors: Mapping[str, Tensor], record: Mapping[str, Any]) -> None:
        restore_training_state(tensors, self.learner.network, self.learner.optimiser, record.get("optimiser"))
        self.progress = Progress(**record["progress"])
        if self._average:
            for name, average in self._average.weights.items():
                average.copy_(tensors[f"average.{name}"])
        if self._best:
            self._best.weights = {n.removeprefix("best."): t for n, t in tensors.items() if n.startswith("best.")}
            self._best.psnr, self._best.iteration = record["best"]
