"""The report's before-and-after pictures."""

from derainbench.images import read_image
from derainbench.measure.evaluation import sample_pairs
from derainbench.plan.graph import Plan
from derainbench.plan.jobs import Evaluation
from derainbench.report.page import Slider


def choose_sliders(plan: Plan) -> list[Slider]:
    """Each paper's own model, or its longer run if there is one, on the first sample of each set."""
    chosen: dict[tuple[str, str], tuple[str, Evaluation]] = {}
    for cell in sorted(plan.all_cells, key=lambda cell: bool(cell.longer_run_of)):
        method, measurement = cell.longer_run_of or cell.method, cell.measurement
        is_own = any(method == paper.facts.method for paper in plan.papers.values())
        if is_own and (cell.table.open or not cell.table.audited) and measurement and not measurement.failure:
            for evaluation in measurement.evaluations[:1]:
                chosen[method, evaluation.images.title] = plan.methods[cell.method].card.title, evaluation
    sliders = []
    for title, evaluation in chosen.values():
        pair = sample_pairs(evaluation.images.pairs)[0]
        after = read_image(evaluation.samples / f"{pair.name}.png")
        sliders.append(Slider(f"{title} on {evaluation.images.title} {pair.name}", pair.read()[0], after))
    return sliders
