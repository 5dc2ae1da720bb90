"""The verdicts' error rates, on simulated scores."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from derainbench.report.claims.claim import Claim, Kind, settled
from derainbench.report.claims.leads import ordinary_verdict
from derainbench.report.evidence import Evidence, Grade
from derainbench.report.statistics import Scores, gap_to_one_run, holm, mean_score, paired_difference

TRIALS = 1500
SCENES = np.repeat(np.arange(40), [1, 1, 2, 6] * 10)


def verdict_shares(lead, seed_spread, seeds):
    random, verdicts = np.random.default_rng(0), Counter()

    def side(level, count):
        by_scene, by_seed = random.normal(0, 0.5, 40)[SCENES], random.normal(0, seed_spread, (count, 1))
        values = level + by_scene + by_seed + random.normal(0, 0.1, (count, len(SCENES)))
        return Scores(values, SCENES, trained=seed_spread > 0)

    for _ in range(TRIALS):
        difficulty = random.normal(28, 3, len(SCENES))
        verdicts[
            ordinary_verdict(paired_difference(side(difficulty + lead, seeds[0]), side(difficulty, seeds[1])))[0]
        ] += 1
    return Counter({verdict: count / TRIALS for verdict, count in verdicts.items()})


@pytest.mark.parametrize(("seed_spread", "seeds"), [(0, (1, 1)), (0.05, (3, 1)), (0.5, (3, 1)), (0.5, (3, 3))])
def test_a_tie_is_rarely_called_either_way(seed_spread, seeds):
    shares, limit = verdict_shares(0, seed_spread, seeds), stats.binom.ppf(0.995, TRIALS, 0.025) / TRIALS
    assert shares["supported"] <= limit and shares["contradicted"] <= limit


@pytest.mark.parametrize(("lead", "verdict"), [(1, "supported"), (-1, "contradicted")])
def test_a_clear_lead_is_found(lead, verdict):
    assert verdict_shares(lead, 0.05, (3, 1))[verdict] > 0.99


def test_one_seed_each_settles_nothing():
    assert verdict_shares(3, 0.05, (1, 1)) == {"unresolved": 1}


def test_distinct_scenes_give_students_interval():
    values = np.random.default_rng(0).normal(30, 2, 16)
    estimate = mean_score(Scores(np.append(values, np.nan)[None], np.arange(17)))
    assert (estimate.low, estimate.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


def share_of_tables_with_a_false_finding(evidence, seed_spread, rivals, true_leads=0, trials=400):
    """Three seeds a row. Every test shares the winner's scores, as in a real table. Also the share without Holm."""
    random, corrected, uncorrected = np.random.default_rng(0), 0, 0
    blank = Claim("", "", Kind.LEAD, "", "", "psnr", None).graded(Grade(evidence))

    def row(level):
        by_scene, by_seed = random.normal(0, 0.5, 40)[SCENES], random.normal(0, seed_spread, (3, 1))
        return Scores(level + by_scene + by_seed + random.normal(0, 0.1, (3, len(SCENES))), SCENES, trained=True)

    for _ in range(trials):
        winner = row(0)
        leads = [paired_difference(winner, row(-20 if index < true_leads else 0)) for index in range(rivals)]
        claims = settled([replace(blank, test=lead) for lead in leads])
        assert all(claim.is_decisive for claim in claims[:true_leads])
        corrected += any(claim.is_decisive for claim in claims[true_leads:])
        uncorrected += any(lead.low > 0 or lead.high < 0 for lead in leads[true_leads:])
    return corrected / trials, uncorrected / trials


@pytest.mark.parametrize(
    ("evidence", "seed_spread", "rivals", "true_leads"),
    [(Evidence.EXACT, 0.005, 12, 0), (Evidence.REDUCED, 0.005, 8, 4), (Evidence.REDUCED, 0.5, 4, 0)],
)
def test_a_whole_table_rarely_holds_a_false_finding(evidence, seed_spread, rivals, true_leads):
    corrected, uncorrected = share_of_tables_with_a_false_finding(evidence, seed_spread, rivals, true_leads)
    limit = stats.binom.ppf(0.995, 400, 0.05) / 400
    assert corrected <= limit and (uncorrected > limit or seed_spread == 0.5)


def test_p_values_are_students_and_holms():
    values = np.random.default_rng(0).normal(0.5, 1, (2, 16))
    lead = paired_difference(*(Scores(side[None], np.arange(16)) for side in values))
    assert lead.p_value == pytest.approx(stats.ttest_rel(*values).pvalue)
    gap = gap_to_one_run(Scores(values.T, np.arange(2), trained=True), 3)
    assert gap.p_value == pytest.approx(stats.ttest_ind(values.mean(axis=0), [3]).pvalue)
    assert holm([0.01, 0.04, 0.03, 0.005, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])
