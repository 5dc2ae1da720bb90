"""What the page opens with: each paper's headline, what was found, and how much was covered."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from derainbench.measure.subjects import NOT_METHODS
from derainbench.methods.origins import Origin
from derainbench.papers.library import PaperFacts
from derainbench.report.cells import Cell
from derainbench.report.claims.claim import Claim, Kind, Verdict
from derainbench.report.claims.values import against_printed
from derainbench.report.evidence import Evidence
from derainbench.report.layout import grouped
from derainbench.report.record import Record

OUTCOMES = ("supported", "contradicted", "trend for", "trend against", "unresolved", "not run")
_MOST_LEADS = 3  # of one table and outcome, that are listed singly
COVERAGE = (*Evidence, Origin.FAILED.label, Origin.NOT_RUN.label)


@dataclass(frozen=True)
class Headline:
    paper: PaperFacts
    cell: Cell
    published: str
    answer: str  # a word or two
    sentence: str
    outcome: str = "unresolved"
    nearest: Cell | None = None  # a measurement of the same method, if this cell has none


@dataclass(frozen=True)
class Finding:
    outcome: str
    topic: str
    where: str
    anchor: str
    items: list[str]


def headlines(cells: list[Cell], claims: list[Claim], record: Record) -> list[Headline]:
    found = []
    for name, paper in record.papers.items():
        scores = [cell for cell in cells if cell.table.paper == name and cell.is_score]
        leaders = (cell.method for cell in scores if (lead := cell.table.tested_lead) and cell.row == lead.row)
        method = paper.method or next(leaders, None)
        own = [cell for cell in scores if (cell.longer_run_of or cell.method) == method]
        if printed := [claim for claim in claims if (claim.paper, claim.kind) == (name, Kind.SCORE)]:
            found.append(_audited(paper, min(printed, key=lambda claim: _distance(claim.cell, paper)), own, record))
        elif measured := [cell for cell in own if cell.estimate and not cell.table.audited]:
            found.append(_own(paper, min(measured, key=lambda cell: _distance(cell, paper)), scores))
    return found


def _distance(cell: Cell | None, paper: PaperFacts) -> tuple[bool, bool]:
    """From the paper's headline. Where that is not in the report, its first measured score serves."""
    assert cell is not None
    wanted = paper.headline and (paper.headline.table, paper.headline.dataset, paper.headline.metric)
    return (cell.table.number, cell.dataset, cell.metric) != wanted, cell.estimate is None


def _audited(paper: PaperFacts, claim: Claim, own: list[Cell], record: Record) -> Headline:
    cell = claim.cell
    assert cell is not None
    printed = cell.table.printed(cell.table.label_of(paper.method), cell.dataset, cell.metric)
    answer, sentence = _answer(claim, cell, record)
    measured = [other for other in own if other.estimate and other.metric == cell.metric and not cell.estimate]
    nearest = min(measured, key=lambda other: (not other.published, other.table_name != cell.table_name), default=None)
    return Headline(paper, cell, printed, answer, sentence, claim.verdict, nearest)


def _answer(claim: Claim, cell: Cell, record: Record) -> tuple[str, str]:
    if cell.origin is Origin.FAILED:
        return "Not tested", f"Its job failed: {claim.reason}."
    if record.synthetic:
        return "Not tested", f"The demo uses synthetic data, and not {cell.dataset}."
    if cell.estimate is None or cell.grade is None or claim.published is None:
        return "Not tested", f"This run has no score for it on {cell.dataset}."
    if cell.evidence is Evidence.PROXY:
        return "Not tested", f"This score can neither confirm nor refute the paper's: {cell.grade.reasons[0]}."
    if claim.verdict is Verdict.SUPPORTED:
        how = "Under the paper's conditions" if cell.evidence is Evidence.EXACT else "On the paper's data"
        return "Reproduced", f"{how}, the measured score reaches the printed one."
    if claim.verdict is Verdict.CONTRADICTED:
        return "Not reproduced", f"Under the paper's conditions, {claim.reason}."
    if cell.evidence is Evidence.REDUCED and (shortfall := cell.sign * (claim.published - cell.estimate.value)) > 0:
        short = f"A reduced run on the paper's data falls {cell.with_unit(shortfall)} short"
        return "Not reached", f"{short}. That does not refute the paper."
    return "Unresolved", f"On the paper's data, {claim.reason}."


def _own(paper: PaperFacts, cell: Cell, scores: list[Cell]) -> Headline:
    place = cell.table_name, cell.dataset, cell.metric
    rivals = {
        other.row: other.estimate.value
        for other in scores
        if other.estimate
        and (other.table_name, other.dataset, other.metric) == place
        and not (other is cell or other.sees_truth or other.method in NOT_METHODS)
    }
    assert cell.estimate is not None
    sentence = f"{cell.row} scores {cell.with_unit(cell.estimate.value)} on {cell.dataset}."
    if rivals:
        best = max(rivals, key=lambda row: cell.sign * rivals[row])
        sentence += f" The best other row, {best}, scores {cell.with_unit(rivals[best])}."
    return Headline(paper, cell, cell.published, "", sentence)


def findings(cells: list[Cell], claims: list[Claim], record: Record) -> list[Finding]:
    """The verdicts and trends, then the printed scores of other methods that were measured as their paper states."""
    found = []
    decisive = sorted(
        _with_many_leads_merged([claim for claim in claims if claim.is_decisive]),
        key=lambda claim: OUTCOMES.index(claim.outcome),
    )
    for (outcome, topic), group in grouped(decisive, lambda claim: (claim.outcome, claim.topic)).items():
        paper, table = group[0].paper, group[0].cell.table if group[0].cell else None
        where, anchor = (table.reference, table.name) if table else (record.papers[paper].title, f"{paper}_filter")
        if group[0].kind is Kind.CHECK or any(claim.table != group[0].table for claim in group):
            where = ""
        found.append(Finding(outcome, topic, where, anchor, [claim.brief for claim in group]))

    def is_unclaimed(cell: Cell) -> bool:
        is_claimed = any(claim.cell is cell and claim.kind is not Kind.LEAD for claim in claims)
        is_main = cell.table.audited and cell.metric == cell.table.metrics[0] and bool(cell.published)
        return is_main and cell.evidence is Evidence.EXACT and not is_claimed

    for group_cells in grouped(filter(is_unclaimed, cells), lambda cell: cell.table.paper).values():
        table, topic = group_cells[0].table, "other printed scores, under the stated conditions"
        items = [against_printed(cell, cell.published) for cell in group_cells]
        found.append(Finding("measured", topic, table.paper_title, table.name, items))
    return found


def _with_many_leads_merged(claims: list[Claim]) -> Iterator[Claim]:
    """A whole table has dozens, and the summary must stay short."""
    for group in grouped(claims, lambda claim: (claim.paper, claim.table, claim.kind, claim.outcome)).values():
        cell, is_lead = group[0].cell, group[0].kind in (Kind.LEAD, Kind.COMPARISON)
        if cell and is_lead and len({claim.topic for claim in group}) > _MOST_LEADS:
            topic = f"{len(group)} leads in the table '{cell.table.title}'"
            yield from (replace(claim, topic=topic, brief=f"{claim.claim}, on {claim.dataset}") for claim in group)
        else:
            yield from group


def coverage(cells: list[Cell]) -> dict[str, int]:
    """The cells by grade, or by why they have none. In an audit, only the printed ones count."""
    counts = Counter(cell.evidence or cell.origin.label for cell in cells if cell.published or not cell.table.audited)
    return {name: counts[name] for name in COVERAGE if counts[name]}


def outcomes(claims: list[Claim]) -> dict[str, int]:
    counts = Counter(claim.outcome for claim in claims)
    return {name: counts[name] for name in OUTCOMES if counts[name]}
