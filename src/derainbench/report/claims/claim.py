"""A claim, and the one place where a statistical test becomes a verdict on a paper or a trend."""

from dataclasses import dataclass, replace
from enum import StrEnum

from derainbench.report.cells import Cell
from derainbench.report.evidence import Evidence, Grade
from derainbench.report.statistics import ERROR_RATE, Estimate, holm

FEWEST_SEEDS = 3
MORE_SEEDS = "Add --config seeds=0,1,2"
CLAIM_COLUMNS = (
    *("paper", "table", "claim", "dataset", "metric", "published", "verdict", "reason"),
    *("measured", "ci_low", "ci_high", "scope", "evidence", "trend", "kind", "p_holm"),
)


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    UNRESOLVED = "unresolved"
    NOT_RUN = "not run"


class Trend(StrEnum):
    FOR = "for"
    AGAINST = "against"
    NONE = "none"


class Kind(StrEnum):
    SCORE = "score"  # that a paper prints for its own method
    LEAD = "lead"
    SIZE = "size"
    FILTER = "filter"
    CHECK = "check"  # of this harness, against a score from elsewhere
    COMPARISON = "comparison"  # no paper's claim


@dataclass(frozen=True)
class Claim:
    paper: str
    table: str
    kind: Kind
    claim: str
    dataset: str
    metric: str
    published: float | None  # the printed lead, or the printed value
    verdict: Verdict = Verdict.NOT_RUN
    reason: str = ""
    measured: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    scope: str = ""  # the conditions of each side
    evidence: Evidence | None = None
    trend: Trend | None = None  # for reduced evidence alone
    p_holm: float | None = None
    test: Estimate | None = None  # to be settled with the table's others; above zero is in the claim's favour
    cell: Cell | None = None  # that it is about; of a lead, the rival's
    topic: str = ""  # what the claims that a summary lists together have in common
    brief: str = ""  # and what was found for this one

    @property
    def is_decisive(self) -> bool:
        return self.verdict in (Verdict.SUPPORTED, Verdict.CONTRADICTED) or self.trend in (Trend.FOR, Trend.AGAINST)

    @property
    def outcome(self) -> str:
        return f"trend {self.trend}" if self.trend in (Trend.FOR, Trend.AGAINST) else self.verdict

    def graded(self, grade: Grade) -> Claim:
        """Unresolved, until something shows otherwise."""
        has_trend = grade.evidence is Evidence.REDUCED and self.kind is not Kind.COMPARISON
        trend = Trend.NONE if has_trend else None
        return replace(self, verdict=Verdict.UNRESOLVED, evidence=grade.evidence, trend=trend)

    def because(self, reason: str, verdict: Verdict | None = None) -> Claim:
        """The new reason comes before any earlier one."""
        return replace(self, reason="; ".join(filter(None, [reason, self.reason])), verdict=verdict or self.verdict)


def why_proxy(grade: Grade) -> str:
    return f"a proxy cannot test the paper: {'; '.join(grade.reasons)}"


def settled(claims: list[Claim]) -> list[Claim]:
    """One table's claims. All of its tests together have one chance in twenty of any false finding."""
    tests = [claim.test for claim in claims if claim.test]
    adjusted = iter(holm([test.p_value for test in tests]))
    return [_settled(claim, claim.test, next(adjusted), len(tests)) if claim.test else claim for claim in claims]


def _settled(claim: Claim, test: Estimate, p: float, tests: int) -> Claim:
    claim, shown = replace(claim, p_holm=p), "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    if tests > 1:
        shown += f" after Holm's correction for {tests} tests"
    if p >= ERROR_RATE:
        return claim.because(f"the difference could be chance ({shown})")
    finding = f"{'ahead' if test.value > 0 else 'behind'} by more than chance ({shown})"
    if claim.evidence is Evidence.EXACT:
        return claim.because(finding, Verdict.SUPPORTED if test.value > 0 else Verdict.CONTRADICTED)
    claim = replace(claim, trend=Trend.FOR if test.value > 0 else Trend.AGAINST)
    return claim.because(f"{finding}, but reduced runs show only a trend")
