"""A change renames exactly the results that depend on it, and the workflow builds whatever has a new name."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from pictures import own_set, save, scene
from processes import run

from derainbench.pipeline.worker import run_job
from derainbench.plan.graph import Plan
from derainbench.plan.images import ScoredImages
from derainbench.report.publications import publications_of
from derainbench.support.errors import UserError
from derainbench.support.locations import PROJECT

CONFIG = {
    "scale": "cpu",
    "tables": ["freqmamba_table1", "gsderainnet_table4"],
    "methods": ["freqmamba", "gsderainnet", "gsderainnet-patch-32"],
    "method_seeds": {"freqmamba": 0, "gsderainnet": 0},
    "fallback_training": {"rain": "a"},
    "further_tests": {"rain": "b"},
}
GS, GS_32, FREQMAMBA = (f"{name}_a_seed0" for name in ("gsderainnet", "gsderainnet-patch-32", "freqmamba"))
TRAININGS = {GS, GS_32, FREQMAMBA}
SCORES = {f"{name}_on_b" for name in TRAININGS}
TABLES, OVERALL = set(CONFIG["tables"]), {"cells", "overview_figures", "report"}
PICTURES = {"comparisons_figures", "internals_figures"}


def outputs(**changes):
    plan = Plan(CONFIG | changes)
    jobs = [job for job in [*plan.jobs, *publications_of(plan)] if job.rule != "cost"]
    return {job.key: job.digest for job in jobs}


def rebuilt(before, after):
    return {key for key, name in after.items() if before.get(key) != name}


@pytest.fixture(autouse=True)
def sets():
    own_set("a", "train", range(4))
    own_set("b", "test", range(4, 7))


def test_a_setting_a_seed_and_a_method():
    before, table = outputs(), {"gsderainnet_table4", *OVERALL}
    changed = outputs(overrides={"gsderainnet-patch-32": {"recipe": {"momentum": 0.5}}})
    assert rebuilt(before, changed) == {GS_32, f"{GS_32}_on_b", *table}
    changed = outputs(method_seeds={"freqmamba": 0, "gsderainnet": [0, 1]})
    assert rebuilt(before, changed) == {"gsderainnet_a_seed1", "gsderainnet_a_seed1_on_b", *table}
    changed = outputs(methods=[*CONFIG["methods"], "gsderainnet-patch-128"])
    new = "gsderainnet-patch-128_a_seed0"
    assert rebuilt(before, changed) == {new, f"{new}_on_b", *table}
    assert outputs(checkpoint_seconds=5, results="elsewhere") == before


@pytest.mark.parametrize(("image", "retrained"), [("b/test/input/5.png", set()), ("a/train/input/1.png", TRAININGS)])
def test_one_image_and_changing_it_back(image, retrained):
    before, path = outputs(), Path("data", image)
    original, status = path.read_bytes(), path.stat()
    save(path, scene(99))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert rebuilt(before, outputs()) == retrained | SCORES | TABLES | OVERALL | PICTURES
    path.write_bytes(original)
    assert outputs() == before


def test_edits_to_the_code():
    for name in ("src", "models", "baselines", "workflow"):
        shutil.copytree(PROJECT / name, Path("copy", name), ignore=shutil.ignore_patterns("__pycache__", "weights"))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(["copy/src", str(Path(__file__).parent)])}

    def after_replacing(old, new, module):
        original = (path := Path("copy/src/derainbench", module)).read_text()
        assert old in original
        path.write_text(original.replace(old, new))
        program = "import json, test_staleness; print(json.dumps(test_staleness.outputs()))"
        found = json.loads(run(sys.executable, "-c", program, env=environment))
        path.write_text(original)
        return rebuilt(before, found)

    before = outputs()
    assert after_replacing("import math", "import math  # a comment", "networks/freqmamba.py") == set()
    assert after_replacing("fontsize=10", "fontsize=11", "report/table_plot.py") == TABLES | OVERALL
    assert after_replacing("_ERROR_SCALE = ", "_ERROR_SCALE = 1 + ", "report/figures/comparisons.py") == {
        "comparisons_figures",
        "report",
    }
    after_metric = after_replacing("(0.01 * 255)", "(0.02 * 255)", "metrics/fidelity.py")
    assert after_metric >= SCORES | TABLES and not after_metric & TRAININGS
    after_network = after_replacing("_QUIET = ", "_QUIET = 2 * ", "networks/freqmamba.py")
    assert after_network & (TRAININGS | SCORES | TABLES) == {FREQMAMBA, f"{FREQMAMBA}_on_b", "freqmamba_table1"}
    # A kernel changes a time, and no score.
    after_kernel = after_replacing("CHUNK = 32", "CHUNK = 16", "scan/cpu_kernels.py")
    assert after_kernel == {"freqmamba_table1", *OVERALL}
    assert after_replacing("NUMERICS_VERSION = ", "NUMERICS_VERSION = 1 + ", "support/numerics.py") == set(before)


def test_a_job_refuses_to_run_once_an_edit_has_outdated_its_name():
    [job] = [job for job in Plan(CONFIG).jobs if job.key == GS]
    save("data/a/train/input/1.png", scene(99))
    with pytest.raises(UserError, match="changed while the workflow ran"):
        run_job(job)


def test_a_timing_is_named_after_its_device(monkeypatch):
    def timings(**changes):
        return {job.name for job in Plan(CONFIG | changes).jobs if job.rule == "cost"}

    here = timings()
    assert here and here.isdisjoint(timings(gpu=False))
    for source, answer in (("gpu_models", ["another card"]), ("processor_name", "another processor")):
        with monkeypatch.context() as patch:
            patch.setattr(f"derainbench.plan.measurements.{source}", lambda answer=answer: answer)
            assert here.isdisjoint(timings())


def test_new_scene_labels_rebuild_the_tables_and_repeat_no_measurement(monkeypatch):
    before = outputs()
    monkeypatch.setattr(ScoredImages, "scenes", property(lambda self: {pair.name: "one" for pair in self.pairs}))
    assert rebuilt(before, outputs()) == TABLES | OVERALL | PICTURES
