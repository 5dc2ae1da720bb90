"""Gives each of the papers' testable claims a verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from derainbench.ops.filters.kernels import gs_kernel, gs_taps, response
from derainbench.papers.library import FlatPassBand, PaperFacts, shipped_papers
from derainbench.papers.tables import COST_METRICS, Lead
from derainbench.plan.remedies import ON_REAL_DATA
from derainbench.report.cells import LOWER_IS_BETTER, METRIC_LABELS, Cell
from derainbench.report.record import Record
from derainbench.report.statistics import Estimate, paired_difference

Verdict = Literal["supported", "contradicted", "unresolved", "not run"]
VERDICTS: tuple[Verdict, ...] = ("supported", "contradicted", "unresolved", "not run")


@dataclass(frozen=True)
class Claim:
    paper: str
    table: str
    claim: str
    dataset: str
    metric: str
    published: float | None  # the printed lead, or the printed value
    verdict: Verdict
    reason: str
    measured: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    scope: str = ""  # the conditions that the verdict speaks for


def judge_claims(cells: list[Cell], record: Record) -> list[Claim]:
    leads = [(cell, lead) for cell in cells if (lead := cell.table.tested_lead)]
    claims = [claim for cell, lead in leads for claim in _leads(cell, cells, lead)]
    claims += [claim for cell, lead in leads for claim in _challenge(cell, cells, lead)]
    sizes = [cell for cell in cells if cell.metric in COST_METRICS and cell.published]
    claims += [_size(cell, record.papers[cell.table.paper]) for cell in sizes]
    claims += [_outside_value(cell) for cell in cells if cell.metric in cell.table.outside_values]
    for name, paper in record.papers.items():
        claims += _flat_pass_band(name, paper.flat_pass_band) if paper.flat_pass_band else ()
    if not record.synthetic:
        return claims
    no_verdict = f"the demo gives no verdict on a paper. Run: {ON_REAL_DATA}"
    return [
        claim if claim.verdict == "not run" else replace(claim, verdict="not run", reason=no_verdict)
        for claim in claims
    ]


def verdict_on_lead(lead: Estimate | None) -> tuple[Verdict, str]:
    """Where there is no true lead, each of "supported" and "contradicted" comes out at most 2.5% of the time."""
    if lead is None or lead.low is None or lead.high is None:
        return "unresolved", "too few scenes have a finite score for an interval"
    if not lead.counts_seeds:
        return "unresolved", "one seed each: the spread between seeds is unknown. Add --config seeds=0,1,2"
    if lead.low > 0:
        return "supported", "the 95% interval lies above zero"
    if lead.high < 0:
        return "contradicted", "the 95% interval lies below zero"
    return "unresolved", "the 95% interval includes zero"


def _leads(winner: Cell, cells: list[Cell], lead: Lead) -> Iterator[Claim]:
    table = winner.table
    if winner.row != lead.row or winner.metric not in lead.metrics:
        return

    def printed_lead(rival: str, dataset: str) -> float | None:
        ours, theirs = (table.printed(row, dataset, winner.metric) for row in (lead.row, rival))
        return round(_sign(winner.metric) * (float(ours) - float(theirs)), 6) if ours and theirs else None

    column = [
        c
        for c in cells
        if c.table_name == winner.table_name and (c.dataset, c.metric) == (winner.dataset, winner.metric)
    ]
    for label, row in table.rows.items():
        # On a set that the paper does not use, test the leads that it prints on any of its own.
        datasets = [winner.dataset] if winner.dataset in table.datasets else list(table.datasets)
        if label not in lead.rivals and not any((printed_lead(label, name) or 0) > 0 for name in datasets):
            continue
        ways = [cell for cell in column if cell.method == row.method and row.origin in (None, cell.origin)]
        ways = ways or [cell for cell in column if cell.row == label]
        if not ways:
            continue
        rival = next((way for way in ways if winner.is_like(way)), ways[0])
        text = lead.text.replace("{winner}", lead.row).replace("{rival}", label)
        published = printed_lead(label, winner.dataset)
        claim = Claim(table.paper, table.number, text, winner.dataset, winner.metric, published, "not run", "")
        yield _judged(claim, winner, rival)


def _challenge(own: Cell, cells: list[Cell], lead: Lead) -> Iterator[Claim]:
    """The paired test of a user's own method against the paper's."""
    table = own.table
    papers_methods = [paper.facts.method for paper in shipped_papers().values()]
    if own.metric not in lead.metrics or (own.longer_run_of or own.method) in (*table.methods, *papers_methods):
        return
    for cell in cells:
        if (cell.table_name, cell.row, cell.dataset, cell.metric) == (table.name, lead.row, own.dataset, own.metric):
            text = f"{own.row} beats {lead.row} (not a claim of the paper)"
            claim = Claim(table.paper, table.number, text, own.dataset, own.metric, None, "not run", "")
            yield _judged(claim, own, cell)


def _sign(metric: str) -> int:
    return -1 if metric in LOWER_IS_BETTER else 1


def _judged(claim: Claim, winner: Cell, rival: Cell) -> Claim:
    if not (winner.estimate and winner.scores and rival.estimate and rival.scores):
        absent = rival if winner.estimate else winner
        return replace(claim, reason=f"{absent.row}: {'; '.join(absent.notes)}")
    lead = paired_difference(
        *((winner.scores, rival.scores) if _sign(claim.metric) > 0 else (rival.scores, winner.scores))
    )
    verdict, reason = verdict_on_lead(lead)
    if not winner.is_comparable_with(rival):
        verdict, reason = "unresolved", f"not measured alike. {rival.row}: {rival.conditions}"
    elif verdict == "supported" and lead and lead.high and claim.published and lead.high < claim.published:
        reason += ", but below the published lead"
    scope = [winner.conditions] if winner.conditions else []
    if claim.dataset not in winner.table.datasets:
        scope.append(f"the paper does not use {claim.dataset}")
    if winner.budget is not None and winner.budget < 1:
        reason += "; this speaks only for a run of this length"
    values = (lead.value, lead.low, lead.high) if lead else (None, None, None)
    return replace(
        claim,
        verdict=verdict,
        reason=reason,
        scope="; ".join(scope),
        measured=values[0],
        ci_low=values[1],
        ci_high=values[2],
    )


def _about(cell: Cell, text: str, printed: str) -> Claim:
    measured = cell.estimate.value if cell.estimate else None
    where = cell.table.paper, cell.table.number, text, cell.dataset, cell.metric
    return Claim(*where, float(printed), "not run", "; ".join(cell.notes), measured)


def _half_a_digit(printed: str) -> float:
    return float(0.5 * 10.0 ** -len(printed.partition(".")[2]))


def _size(cell: Cell, paper: PaperFacts) -> Claim:
    claim = _about(cell, f"{cell.row}'s {METRIC_LABELS[cell.metric]}: {cell.published}", cell.published)
    if claim.measured is None:
        return claim
    if not (printed := float(cell.published)):
        return replace(claim, verdict="unresolved", reason="the printed value is zero")
    agrees = abs(claim.measured - printed) <= max(paper.size_tolerance * printed, _half_a_digit(cell.published))
    ratio = f"the count is {claim.measured / printed:.2f} times the printed value"
    if cell.method in paper.inferred_sizes:
        return replace(claim, verdict="unresolved", reason=f"{ratio}; {paper.inferred_sizes[cell.method]}")
    if cell.metric == "gflops" and not agrees:
        return replace(claim, verdict="unresolved", reason=f"{ratio} at 256 x 256, but the paper states no size")
    return replace(claim, verdict="supported" if agrees else "contradicted", reason=ratio)


def _outside_value(cell: Cell) -> Claim:
    printed = cell.table.outside_values[cell.metric]
    claim = _about(cell, f"this harness gives the {printed} that {cell.row}'s authors report", printed)
    if claim.measured is None:
        return claim
    if cell.images and cell.images.edition:
        return replace(claim, verdict="unresolved")
    agrees = abs(claim.measured - float(printed)) <= _half_a_digit(printed)
    reason = f"it {'agrees' if agrees else 'does not agree'} to every printed digit"
    return replace(claim, verdict="supported" if agrees else "contradicted", reason=reason)


def _flat_pass_band(paper: str, rules: FlatPassBand) -> Iterator[Claim]:
    frequencies = np.linspace(0, np.pi, 2049)
    for dimensions, make_kernel in ((1, gs_taps), (2, gs_kernel)):
        for s in rules.s:
            gains = response(make_kernel(rules.sigma, s), frequencies)
            peak = float(gains.max() / gains[0])
            verdict: Verdict = "supported" if peak <= 1 + rules.overshoot else "contradicted"
            text = rules.text.format(dimensions=dimensions, sigma=rules.sigma, s=s)
            reason = f"the peak gain is {peak:.2f} times the gain at zero frequency"
            yield Claim(paper, "filter", text, "", "peak_gain", 1.0, verdict, reason, peak)
