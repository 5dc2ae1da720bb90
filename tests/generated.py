"""Results for FreqMamba's Tables 1 and 2 with chosen conditions and scores, as if they had been run."""

import numpy as np
import pandas as pd

from derainbench.papers.library import shipped_papers
from derainbench.report.cells import fill_cells
from derainbench.report.claims import judge_claims
from derainbench.report.record import FORMAT, CellFacts, ImageFacts, Record, RunFacts
from derainbench.report.results import SCORE_COLUMNS, Results

PAPER = shipped_papers()["freqmamba"]
IMAGES = [f"rain-{n}" for n in range(1, 31)]
MACHINE = {"processor": "a processor", "device": "cpu", "threads": 1, "torch": "2"}
EXACT, REDUCED = {}, {"budget": 0.05, "changes": "width 16"}
PROXY = REDUCED | {"trained_on": "rain800"}


def cost(params):
    sizes = {"size": 256, "gmacs": params / 3e5, "gmacs_full": params / 2e5, "seconds": 0.1, "peak_mb": 9}
    return sizes | {"params": params, "machine": MACHINE}


def run_facts(method, dataset, seed, budget, left_out):
    facts = {
        "method": method,
        "title": method,
        "dataset": dataset,
        "seed": seed,
        "budget": budget,
        "left_out": left_out,
    }
    facts |= {"pixels": round(1e9 * budget), "digest": "0", "data_digest": "0", "training_pairs": 9, "seconds": 9}
    return RunFacts(**facts, machine=MACHINE, validation_protocol="y", validation_psnr={1: 30, 2: 32})


def generated(levels, seed_spread=0.02, edition="", **conditions):
    """`levels`: by method, its PSNR on Rain100L, or that and the conditions in which it differs from the others."""
    random, cells, runs, rows = np.random.default_rng(0), [], {}, []
    difficulty = np.linspace(-4, 4, len(IMAGES))
    measured = {}
    for method, level in levels.items():
        level, own = level if isinstance(level, tuple) else (level, {})
        facts = {"origin": "trained", "trained_on": "raintrainl", "seeds": 3, "budget": 1, "left_out": 0}
        facts |= conditions | own
        seeds, run = facts.pop("seeds"), {key: facts.pop(key) for key in ("budget", "left_out")}
        names = [f"{method}_{seed}" for seed in range(seeds if facts["origin"] == "trained" else 1)]
        for seed, name in enumerate(names):
            shift = seed_spread * (seed - (len(names) - 1) / 2)
            noise = random.normal(0, 0.05, len(IMAGES))
            for image, psnr in zip(IMAGES, level + shift + difficulty + noise - noise.mean(), strict=True):
                labels = method, facts["origin"], facts["trained_on"], str(seed), "rain100l", image, image, "y-rounded"
                rows += [(*labels, "psnr", psnr, name), (*labels, "ssim", 1 - 10 ** (-psnr / 22), name)]
            if facts["origin"] == "trained":
                runs[name] = run_facts(method, facts["trained_on"], seed, **run)
        run_names = [name for name in names if name in runs]
        measured[method] = facts | {"series": names, "run_names": run_names, "files": names, "scored_on": "rain100l"}

    tables = {table.name: table for table in (PAPER.tables["1"], PAPER.tables["2"])}
    for table in tables.values():
        for label, row in table.rows.items():
            for dataset, values in table.published.get(label, {}).items():
                for metric, printed in values.items():
                    place = {"table_name": table.name, "row": label, "dataset": dataset, "metric": metric}
                    found = measured.get(row.method) if dataset == "Rain100L" else None
                    if (row.method, dataset) == ("freqmamba", ""):
                        found = {"origin": "computed", "files": ["full"]}
                    cells.append(CellFacts(**place, method=row.method, published=printed, **found or {"notes": ["no"]}))
    record = Record(
        format=FORMAT,
        scale="generated",
        description="made up",
        synthetic=False,
        command="derainbench",
        papers={"freqmamba": PAPER.facts},
        tables=tables,
        cells=cells,
        runs=runs,
        digests=dict.fromkeys(tables, "0"),
        images={"rain100l": ImageFacts(title="Rain100L", count=len(IMAGES), digest="0", edition=edition)},
        costs={"full": cost(14_950_000), "narrow": cost(970_000)},
        full_size_costs={"freqmamba": "full"},
        trained_costs={"freqmamba": "narrow" if conditions.get("changes") else "full"},
    )
    return Results(record, pd.DataFrame(rows, columns=list(SCORE_COLUMNS)))


def claim_on(results, words, metric="psnr"):
    claims = judge_claims(fill_cells(results), results.record)
    [claim] = [c for c in claims if words in c.claim and (c.dataset, c.metric) == ("Rain100L", metric)]
    return claim
