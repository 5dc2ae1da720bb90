"""Gives each testable claim a verdict that is no stronger than its evidence."""

from dataclasses import replace

from derainbench.plan.remedies import ON_REAL_DATA
from derainbench.report.cells import Cell
from derainbench.report.claims.claim import Claim, Verdict, settled
from derainbench.report.claims.leads import lead_claims
from derainbench.report.claims.pass_band import pass_band_claims
from derainbench.report.claims.values import value_claims
from derainbench.report.record import Record


def judge_claims(cells: list[Cell], record: Record) -> list[Claim]:
    claims = []
    for name in record.tables:
        claims += judge_table([cell for cell in cells if cell.table_name == name], record)
    for name, paper in record.papers.items():
        if paper.flat_pass_band:
            claims += _unless_demo(list(pass_band_claims(name, paper.flat_pass_band)), record)
    return claims


def judge_table(cells: list[Cell], record: Record) -> list[Claim]:
    paper = record.papers[cells[0].table.paper]
    return _unless_demo(settled([*value_claims(cells, paper, record), *lead_claims(cells)]), record)


def _unless_demo(claims: list[Claim], record: Record) -> list[Claim]:
    def withheld(claim: Claim) -> Claim:
        if claim.verdict is Verdict.NOT_RUN or not record.papers[claim.paper].audited:
            return claim
        reason = f"the demo gives no verdict on a paper. Run: {ON_REAL_DATA}"
        return replace(claim, verdict=Verdict.NOT_RUN, reason=reason, evidence=None, trend=None)

    return list(map(withheld, claims)) if record.synthetic else claims
