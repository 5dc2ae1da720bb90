"""A verdict is no stronger than its evidence."""

import json
import sys
from pathlib import Path

import pytest
from generated import EXACT, PAPER, PROXY, REDUCED, claim_on, generated
from jobs import run_jobs
from pictures import own_set
from processes import run

from derainbench.papers.library import shipped_papers
from derainbench.report.cells import fill_cells
from derainbench.report.claims import judge_claims
from derainbench.report.claims.pass_band import pass_band_claims
from derainbench.report.exports import write_sources
from derainbench.report.folder import open_results
from derainbench.report.layout import lay_out
from derainbench.report.page.summary import findings
from derainbench.report.tables import table_texts
from derainbench.support.locations import PROJECT
from derainbench.support.tidy import read_csv

RECORDED = PROJECT / "results/recorded"
WEIGHTS = {"origin": "authors-weights", "trained_on": "RainTrainL", "changes": ""}


def ablation(lead, rival=(), **conditions):
    results = generated({"freqmamba": 36, "freqmamba-no-fourier": (36 - lead, dict(rival))}, **conditions)
    return claim_on(results, "no Fourier branch")


def table_1(results):
    return table_texts(lay_out(fill_cells(results, "freqmamba_table1"), results.record), results.record)


@pytest.mark.parametrize(
    ("conditions", "lead", "expected"),
    [
        (EXACT, 0.5, ("exact", "supported", None)),
        (EXACT, -0.5, ("exact", "contradicted", None)),
        (EXACT, 0.01, ("exact", "unresolved", None)),
        ({"seeds": 2}, -5, ("exact", "unresolved", None)),
        (REDUCED, 0.5, ("reduced", "unresolved", "for")),
        (REDUCED, -0.5, ("reduced", "unresolved", "against")),
        (REDUCED, 0.01, ("reduced", "unresolved", "none")),
        (REDUCED | {"rival": {"seeds": 2}}, 5, ("reduced", "unresolved", "none")),
        ({"rival": REDUCED}, 5, ("reduced", "unresolved", "none")),
        ({"budget": 0.99}, -5, ("reduced", "unresolved", "against")),
        ({"changes": "optimiser soap"}, -5, ("reduced", "unresolved", "against")),
        ({"left_out": 3}, -5, ("reduced", "unresolved", "against")),
        (PROXY, -5, ("proxy", "unresolved", None)),
        ({"rival": {"trained_on": "rain800"}}, 5, ("proxy", "unresolved", None)),
        ({"training_edition": "partial: 20 of 200"}, -5, ("proxy", "unresolved", None)),
        ({"edition": "partial: 30 of 100"}, -5, ("proxy", "unresolved", None)),
        ({"init": "everyday"}, -5, ("proxy", "unresolved", None)),
        ({"rival": {"origin": "authors-images"}}, 5, ("proxy", "unresolved", None)),
        ({"rival": WEIGHTS | {"trained_on": "Rain13K"}}, 5, ("proxy", "unresolved", None)),
        ({"rival": WEIGHTS}, 5, ("exact", "supported", None)),
        ({"rival": {"sees_truth": True}}, -5, ("exact", "unresolved", None)),
    ],
)
def test_a_lead(conditions, lead, expected):
    claim = ablation(lead, **conditions)
    assert (claim.evidence, claim.verdict, claim.trend) == expected


def test_a_lead_that_would_pass_alone_does_not_pass_among_its_tables_tests():
    levels = {"freqmamba": 36, "freqmamba-no-fourier": 35.89}
    alone = claim_on(generated(levels, **REDUCED), "no Fourier")
    others = dict.fromkeys(["freqmamba-no-band", "freqmamba-no-prior", "freqmamba-no-spatial-mamba"], 36)
    among = claim_on(generated(levels | others, **REDUCED), "no Fourier")
    assert (alone.trend, among.trend) == ("for", "none") and among.p_holm == pytest.approx(4 * alone.p_holm)


def test_a_claim_states_both_sides_and_whether_it_excludes_the_published_lead():
    claim = ablation(1, {"seeds": 1}, **REDUCED)
    full, ablated = claim.scope.split("no Fourier branch: ")
    assert "3 seeds" in full and "one seed" in ablated and "3 seeds" not in ablated
    assert "excludes the published lead of +0.33 dB" in claim.reason
    assert "excludes" not in ablation(0.3, **REDUCED).reason


@pytest.mark.parametrize(
    ("conditions", "score", "verdict"),
    [
        (EXACT, 39.176, "supported"),
        (EXACT, 39.15, "unresolved"),  # another seed could have given the printed value
        (EXACT, 38.5, "contradicted"),
        ({"seeds": 1}, 30, "unresolved"),
        (REDUCED | {"seeds": 1}, 39.2, "supported"),
        (REDUCED, 30, "unresolved"),
        ({"budget": 2}, 40, "unresolved"),
        (PROXY, 45, "unresolved"),
    ],
)
def test_the_headline_score(conditions, score, verdict):
    assert claim_on(generated({"freqmamba": score}, **conditions), "FreqMamba scores 39.18 dB").verdict == verdict


def test_a_score_stands_beside_the_size_of_its_network_and_carries_its_grade():
    texts = table_1(generated({"freqmamba": 36}, **REDUCED))
    Path("table.csv").write_text(texts["csv"])
    rows = {row["Method"]: row for row in read_csv(Path("table.csv"))}
    keys = [
        f"{column} {kind}" for column in ("Rain100L PSNR (dB)", "parameters (M)") for kind in ("measured", "published")
    ]
    assert [rows["FreqMamba"][key] for key in keys] == ["36.0", "39.18", "0.97", ""]
    assert [rows["FreqMamba (full size)"][key] for key in keys] == ["", "", "14.95", "14.52"]
    assert rows["FreqMamba"]["Rain100L PSNR (dB) evidence"] == "reduced"
    assert r"36.00\textsuperscript{$\dagger$}" in texts["tex"] and r"$\dagger$ means reduced evidence" in texts["tex"]
    assert "full size" not in table_1(generated({"freqmamba": 36}))["csv"]


@pytest.mark.parametrize(
    ("third", "bold"),
    [
        ((20, WEIGHTS), ["28.47"]),
        ((37.61, WEIGHTS), []),
        ((37.61, {}), ["37.61"]),
        ((40, {"sees_truth": True}), ["28.47"]),
    ],
)
def test_bold_is_the_best_of_its_column_or_nothing(third, bold):
    results = generated({"freqmamba": 28.47, "rescan": 26, "prenet": third}, **REDUCED)
    layout = lay_out(fill_cells(results, "freqmamba_table1"), results.record)
    assert [entry.text for entry in layout.entries if entry.bold and entry.cell.metric == "psnr"] == bold


def test_a_flat_pass_band_neither_overshoots_nor_droops():
    claims = list(pass_band_claims("", shipped_papers()["gsderainnet"].facts.flat_pass_band))
    assert [claim.verdict for claim in claims] == ["supported"] * 2 + ["contradicted"] * 6
    assert [round(claim.measured, 2) for claim in claims[2:]] == [0.88, 0.92, 2.05, 1.41, 0.94, 0.92]


def test_the_record_gives_verdicts_only_on_exact_evidence():
    claims = read_csv(RECORDED / "claims.csv")
    assert {claim["evidence"] for claim in claims if claim["verdict"] in ("supported", "contradicted")} == {"exact"}
    timings = [claim for claim in claims if claim["metric"] == "seconds" and claim["measured"]]
    assert {(claim["evidence"], claim["verdict"]) for claim in timings} == {("proxy", "unresolved")}
    for cell in read_csv(RECORDED / "cells.csv"):
        assert bool(cell["evidence"]) == bool(cell["measured"])
        assert cell["trained_on"] != "rain800" or cell["evidence"] == "proxy"
        assert all((RECORDED / name).exists() for name in f"{cell['scores']} {cell['runs']}".split())


@pytest.mark.parametrize(
    ("scale", "evidence"),
    [
        ({}, "exact"),
        ({"max_pixels": 400}, "reduced"),
        ({"overrides": {"tiny": {"arguments": {"depth": 4}}}}, "reduced"),
        ({"train": "absent", "fallback_training": {"rain": "a"}}, "proxy"),
    ],
)
def test_the_workflow_grades_what_it_really_ran(scale, evidence):
    own_set("a", "train", range(4))
    own_set("b", "test", range(4, 7))
    card = {"extends": "gsderainnet", "arguments": {"depth": 2}, "recipe": {"iterations": 2, "patch": 16, "batch": 2}}
    table = {"protocol": "y", "metrics": "psnr", "rows": ["tiny"], "published": {"tiny": {"B": {"psnr": "1.00"}}}}
    table["datasets"] = {"B": {"test": "b", "train": (scale := dict(scale)).pop("train", "a")}}
    paper = {"audited": True, "method": "tiny", "tables": {"1": table}}
    for name, content in {"models/tiny.yaml": card, "papers/theirs.yaml": paper}.items():
        Path(name).parent.mkdir()
        Path(name).write_text(json.dumps(content))
    run_jobs({"scale": "paper", "tables": "theirs", "results": "out"} | scale, publish=["cells"])
    [cell], [claim] = read_csv(Path("out/cells.csv")), read_csv(Path("out/claims.csv"))
    assert (cell["evidence"], claim["verdict"]) == (evidence, "unresolved" if evidence == "proxy" else "supported")


def test_cells_tables_and_the_page_need_no_torch():
    results = generated({"freqmamba": 36, "freqmamba-no-band": 35})
    papers = {name: paper.facts for name, paper in shipped_papers().items()}
    results.record.papers.update(papers)
    write_sources(results, open_results(Path("out")))
    program = """
import pathlib, sys
import derainbench.report.publications
assert not {"pandas", "matplotlib", "torch"} & set(sys.modules)
from derainbench.report import exports, folder, gathering, rebuilding, results, tables
from derainbench.report.page.writing import write_page
found, ledger = results.read_results(out := pathlib.Path("out")), folder.open_results(out)
exports.write_exports(found, ledger)
tables.write_table(found, "freqmamba_table2", ledger)
write_page(found, ledger, [], {})
assert "torch" not in sys.modules
"""
    run(sys.executable, "-c", program)
    assert "flat pass band" in Path("out/claims.csv").read_text()


def test_the_summary_stays_short_when_a_whole_table_is_settled():
    results = generated(dict.fromkeys(PAPER.tables["1"].methods, 30) | {"freqmamba": 38.5})
    cells = fill_cells(results)
    found = findings(cells, judge_claims(cells, results.record), results.record)
    assert [(finding.topic, len(finding.items)) for finding in found if "lead" in finding.topic] == [
        ("12 leads in the table 'deraining'", 12)
    ]
