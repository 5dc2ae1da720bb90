"""Claims that one row beats another."""

from collections.abc import Iterator
from dataclasses import replace

from derainbench.papers.library import shipped_papers
from derainbench.papers.tables import Lead
from derainbench.report.cells import Cell
from derainbench.report.claims.claim import FEWEST_SEEDS, MORE_SEEDS, Claim, Kind, Verdict, why_proxy
from derainbench.report.evidence import Evidence, weakest
from derainbench.report.statistics import Estimate, paired_difference

_NO_INTERVAL = "too few scenes have a finite score for an interval"


def lead_claims(cells: list[Cell]) -> Iterator[Claim]:
    """Of one table."""
    if (lead := cells[0].table.tested_lead) is None:
        return
    for winner in (cell for cell in cells if cell.row == lead.row and cell.metric in lead.metrics):
        column = [cell for cell in cells if (cell.dataset, cell.metric) == (winner.dataset, winner.metric)]
        yield from _leads(winner, column, lead)
        yield from _challenges(winner, column)


def ordinary_verdict(lead: Estimate | None) -> tuple[Verdict, str]:
    """On what was run, judged alone. A tie is called supported, or contradicted, at most 2.5% of the time each."""
    if lead is None or lead.low is None or lead.high is None:
        return Verdict.UNRESOLVED, _NO_INTERVAL
    if not lead.counts_seeds:
        return Verdict.UNRESOLVED, f"one seed each: the spread between seeds is unknown. {MORE_SEEDS}"
    if lead.low > 0:
        return Verdict.SUPPORTED, "the 95% interval lies above zero"
    if lead.high < 0:
        return Verdict.CONTRADICTED, "the 95% interval lies below zero"
    return Verdict.UNRESOLVED, "the 95% interval includes zero"


def _leads(winner: Cell, column: list[Cell], lead: Lead) -> Iterator[Claim]:
    table = winner.table

    def printed_lead(rival: str, dataset: str) -> float | None:
        ours, theirs = (table.printed(row, dataset, winner.metric) for row in (lead.row, rival))
        return round(winner.sign * (float(ours) - float(theirs)), 6) if ours and theirs else None

    for label, row in table.rows.items():
        # On a set that the paper does not use, test the leads that it prints on any of its own.
        datasets = [winner.dataset] if winner.dataset in table.datasets else list(table.datasets)
        if label not in lead.rivals and not any((printed_lead(label, name) or 0) > 0 for name in datasets):
            continue
        ways = [cell for cell in column if cell.method == row.method and row.origin in (None, cell.origin)]
        if ways := ways or [cell for cell in column if cell.row == label]:
            rival = next((way for way in ways if winner.is_like(way)), ways[0])
            text = lead.text.replace("{winner}", lead.row).replace("{rival}", label)
            kind = Kind.LEAD if table.audited else Kind.COMPARISON
            yield _judged(kind, text, printed_lead(label, winner.dataset), winner, rival)


def _challenges(papers: Cell, column: list[Cell]) -> Iterator[Claim]:
    """The paired test of each method that has joined the table, against the paper's."""
    listed = {*papers.table.methods, *(paper.facts.method for paper in shipped_papers().values())}
    for own in column:
        if not {own.method, own.longer_run_of or own.method} & listed and not own.sees_truth:
            yield _judged(
                Kind.COMPARISON, f"{own.row} beats {papers.row} (not a claim of the paper)", None, own, papers
            )


def _judged(kind: Kind, text: str, published: float | None, winner: Cell, rival: Cell) -> Claim:
    table = winner.table
    claim = Claim(table.paper, table.number, kind, text, winner.dataset, winner.metric, published, cell=rival)
    if not (winner.scores and winner.grade and rival.scores and rival.grade):
        absent = rival if winner.estimate else winner
        return claim.because(f"{absent.row}: {'; '.join(absent.notes)}")

    grade = weakest([winner.grade, rival.grade])
    scope = " ".join(f"{side.row}: {side.conditions or 'needs no training'}." for side in (winner, rival))
    claim = replace(claim.graded(grade), scope=scope, topic=text)
    if winner.sees_truth != rival.sees_truth:
        return claim.because("only one of them is shown the ground truth, so they are not compared")
    ahead, behind = (winner.scores, rival.scores)[:: winner.sign]
    if lead := paired_difference(ahead, behind):
        claim = _with_lead(claim, lead, winner)

    if kind is Kind.LEAD and grade.evidence is Evidence.PROXY:
        return claim.because(why_proxy(grade))
    if not winner.is_comparable_with(rival):
        return claim.because("they were not measured alike")
    if kind is Kind.COMPARISON:
        verdict, reason = ordinary_verdict(lead)
        return claim.because(reason, verdict)
    if lead is None or lead.low is None:
        return claim.because(_NO_INTERVAL)
    if any(0 < len(side.runs) < FEWEST_SEEDS for side in (winner, rival)):
        return claim.because(f"a test needs {FEWEST_SEEDS} seeds on each side. {MORE_SEEDS}")
    return replace(claim, test=lead)


def _with_lead(claim: Claim, lead: Estimate, winner: Cell) -> Claim:
    brief = f"a lead of {winner.with_unit(lead.value, '+')} on {winner.dataset}"
    claim = replace(claim, measured=lead.value, ci_low=lead.low, ci_high=lead.high, brief=brief)
    if lead.low is None or lead.high is None:
        return claim
    claim = replace(claim, brief=f"{brief} (95% interval {winner.interval(lead, '+')})")
    if claim.published is None:
        return claim
    published = winner.with_unit(claim.published, "+")
    if lead.low <= claim.published <= lead.high or not lead.counts_seeds:
        return replace(claim, brief=f"{claim.brief}; published: {published}")
    excludes = f"the interval excludes the published lead of {published}"
    return replace(claim, brief=f"{claim.brief}; {excludes}").because(excludes)
