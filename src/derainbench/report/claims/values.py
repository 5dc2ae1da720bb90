"""Claims about one printed value: a paper's own score, a network's size, or a score from elsewhere."""

import math
from collections.abc import Iterator
from dataclasses import replace

from derainbench.papers.library import PaperFacts
from derainbench.report.cells import METRIC_LABELS, Cell
from derainbench.report.claims.claim import FEWEST_SEEDS, MORE_SEEDS, Claim, Kind, Verdict, why_proxy
from derainbench.report.evidence import Evidence
from derainbench.report.record import Record
from derainbench.report.statistics import gap_to_one_run

_CHECK_TOLERANCE = 0.02  # dB


def value_claims(cells: list[Cell], paper: PaperFacts, record: Record) -> Iterator[Claim]:
    """Of one table. An ablation only repeats its paper's score."""
    for cell in cells:
        table = cell.table
        if cell.metric in table.outside_values:
            yield _check(cell)
        elif cell.published and not cell.is_score:
            yield _size(cell, paper)
        elif cell.published and table.audited and cell.method == paper.method and table.ablation_of is None:
            yield _score(cell, _best_attempt(cell, cells), record)


def _best_attempt(printed: Cell, cells: list[Cell]) -> Cell:
    """By its conditions, never by its score: the strongest evidence, and on the paper's data the longer run."""
    place = printed.method, printed.dataset, printed.metric
    attempts = [c for c in cells if c.estimate and (c.longer_run_of or c.method, c.dataset, c.metric) == place]

    def weakness(cell: Cell) -> tuple[int, bool]:
        assert cell.evidence is not None
        return cell.evidence.rank, cell.evidence is Evidence.REDUCED and not cell.longer_run_of

    return min(attempts, key=weakness, default=printed)


def _about(cell: Cell, kind: Kind, text: str, printed: str, topic: str) -> Claim:
    table = cell.table
    claim = Claim(table.paper, table.number, kind, text, cell.dataset, cell.metric, float(printed), cell=cell)
    if cell.estimate is None or cell.grade is None:
        return claim.because("; ".join(cell.notes))
    brief = against_printed(cell, printed)
    scope = f"{cell.row}: {cell.conditions}." if cell.conditions else ""
    return replace(claim.graded(cell.grade), measured=cell.estimate.value, scope=scope, topic=topic, brief=brief)


def against_printed(cell: Cell, printed: str) -> str:
    assert cell.estimate is not None
    where = f" on {cell.dataset}" if cell.dataset else ""
    return f"{cell.row}{where} {cell.with_unit(cell.estimate.value)} (printed: {printed})"


def _half_a_digit(printed: str) -> float:
    return float(0.5 * 10.0 ** -len(printed.partition(".")[2]))


def _score(printed: Cell, cell: Cell, record: Record) -> Claim:
    text = f"{printed.row} scores {printed.published}{printed.unit}"
    claim = _about(cell, Kind.SCORE, text, printed.published, f"{printed.row}'s printed {METRIC_LABELS[cell.metric]}")
    if cell.estimate is None or cell.grade is None or cell.scores is None:
        return claim
    claim = replace(claim, ci_low=cell.estimate.low, ci_high=cell.estimate.high)
    if cell.evidence is Evidence.PROXY:
        return claim.because(why_proxy(cell.grade))
    if not math.isfinite(cell.estimate.value):
        return claim.because("the score is not finite")

    shortfall = cell.sign * (float(printed.published) - cell.estimate.value)
    if shortfall <= _half_a_digit(printed.published):
        if _had_more_than_stated(cell, record):
            return claim.because("it reaches the printed score, but with more training or a larger network")
        return claim.because("it reaches the printed score", Verdict.SUPPORTED)
    short = f"it falls {cell.with_unit(shortfall)} short"
    if cell.evidence is Evidence.REDUCED:
        return claim.because(f"{short}, which refutes nothing: {'; '.join(cell.grade.reasons)}")
    if not cell.runs:
        return claim.because(short, Verdict.CONTRADICTED)
    if len(cell.runs) < FEWEST_SEEDS:
        return claim.because(f"{short}, but a test needs {FEWEST_SEEDS} seeds. {MORE_SEEDS}")
    gap = gap_to_one_run(cell.scores, float(printed.published))
    return replace(claim, test=replace(gap, value=-shortfall)).because(short)


def _had_more_than_stated(cell: Cell, record: Record) -> bool:
    full_size = record.full_size_costs.get(cell.longer_run_of or cell.method)
    is_larger = full_size is not None and (cell.params or 0) > record.costs[full_size]["params"]
    return is_larger or (cell.budget or 0) > 1


def _size(cell: Cell, paper: PaperFacts) -> Claim:
    text = f"{cell.row}'s {METRIC_LABELS[cell.metric]}: {cell.published}"
    topic = "printed parameter counts" if cell.metric == "params_m" else "printed operation counts"
    claim = _about(cell, Kind.SIZE if cell.table.audited else Kind.COMPARISON, text, cell.published, topic)
    if claim.measured is None or cell.grade is None:
        return claim
    if cell.evidence is not Evidence.EXACT:
        return claim.because("; ".join(cell.grade.reasons))
    if not (printed := float(cell.published)):
        return claim.because("the printed value is zero")
    agrees = abs(claim.measured - printed) <= max(paper.size_tolerance * printed, _half_a_digit(cell.published))
    ratio = f"the count is {claim.measured / printed:.2f} times the printed value"
    if cell.method in paper.inferred_sizes:
        return claim.because(f"{ratio}; {paper.inferred_sizes[cell.method]}")
    if cell.metric == "gflops" and not agrees:
        return claim.because(f"{ratio} at 256 x 256, but the paper states no size")
    return claim.because(ratio, Verdict.SUPPORTED if agrees else Verdict.CONTRADICTED)


def _check(cell: Cell) -> Claim:
    printed = cell.table.outside_values[cell.metric]
    text = f"this harness gives the {printed} that {cell.row}'s authors report"
    claim = _about(cell, Kind.CHECK, text, printed, "this harness gives the scores that other authors report")
    if claim.measured is None or cell.grade is None:
        return claim
    if cell.evidence is not Evidence.EXACT:
        return claim.because("; ".join(cell.grade.reasons))
    if (gap := abs(claim.measured - float(printed))) <= _half_a_digit(printed):
        return claim.because("it agrees to every printed digit", Verdict.SUPPORTED)
    is_close = cell.metric == "psnr" and gap <= _CHECK_TOLERANCE
    return claim.because(f"it is off by {cell.with_unit(gap)}", Verdict.SUPPORTED if is_close else Verdict.CONTRADICTED)
