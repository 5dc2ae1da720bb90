"""Files in every stored format, as that format first wrote them. Never regenerate them: add a folder instead."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from processes import measured

from derainbench.datasets.splits import read_dataset
from derainbench.methods.cards import Card
from derainbench.methods.tensor_files import read_tensors
from derainbench.methods.tiling import Restorer
from derainbench.methods.weights import load_method
from derainbench.metrics.fidelity import psnr
from derainbench.plan.jobs import read_job_record
from derainbench.report.exports import write_exports
from derainbench.report.folder import open_results
from derainbench.report.results import read_results
from derainbench.report.tables import write_table
from derainbench.support.errors import UserError
from derainbench.support.locations import PROJECT
from derainbench.support.tidy import read_csv
from derainbench.training.checkpoints import restore_training_state
from derainbench.training.steps import Learner

FORMATS = sorted((Path(__file__).parent / "formats").iterdir())
each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)


@each_format
@pytest.mark.parametrize("file", ["weights.safetensors", "checkpoint.safetensors"])
def test_stored_weights_give_the_stored_scores_on_the_stored_set(folder, file):
    card, network = load_method(folder / file)
    split = read_dataset(folder / "b", "b").split("test")
    assert split.digest == read_job_record(folder / "evaluation.json")["data_digest"]
    found = {p.name: psnr(Restorer(network, card.tiling)(p.read()[0]), p.read()[1]) for p in split.pairs}
    rows = [row for row in read_csv(folder / "scores.csv") if (row["protocol"], row["metric"]) == ("y", "psnr")]
    assert found == pytest.approx({row["image"]: float(row["value"]) for row in rows}, abs=0.01)


@each_format
def test_a_checkpoint_holds_its_origin_and_its_optimiser(folder):
    tensors, record = read_tensors(folder / "checkpoint.safetensors")
    assert (record["seed"], record["progress"]["iteration"], len(record["data"]["digest"])) == (0, 5, 12)
    card = Card(**record["card"])
    learner = Learner(card, card.recipe, 0, torch.device("cpu"))
    restore_training_state(tensors, learner.network, learner.optimiser)
    assert len(learner.optimiser.state) == len(list(learner.network.parameters()))


@each_format
def test_stored_results_give_their_cells(cli, folder):
    cli("report", folder, "-o", "rebuilt")
    found, stored = ({place: float(value) for place, value in measured(path).items()} for path in ("rebuilt", folder))
    assert found == pytest.approx(stored) and len(stored) > 0


def test_a_later_format_is_refused_by_name():
    folder = shutil.copytree(FORMATS[-1] / "b", Path("b"))
    (path := folder / "manifest.json").write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match="format version 99"):
        read_dataset(folder, "b")


def test_the_recorded_tables_follow_from_the_recorded_scores():
    recorded = PROJECT / "results" / "recorded"
    results, ledger = read_results(recorded), open_results(Path("rebuilt"))
    write_exports(results, ledger)
    for name in results.record.tables:
        write_table(results, name, ledger)
    for path in [*recorded.glob("tables/*"), recorded / "metrics.json"]:
        assert Path("rebuilt", path.relative_to(recorded)).read_text() == path.read_text()
    for name in ("cells.csv", "claims.csv", "means.csv", "costs.csv", "curves.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(Path("rebuilt", name)), pd.read_csv(recorded / name))
