"""The report's before-and-after pictures."""

from derainbench.images import read_image
from derainbench.measure.evaluation import sample_pairs
from derainbench.papers.tables import PAPERS
from derainbench.plan.graph import Plan
from derainbench.report.page import Slider


def choose_sliders(plan: Plan) -> list[Slider]:
    """Each of the two models, its longer run if there is one, on the first sample of each set."""
    sources = [cell.source for cell in plan.all_cells if cell.table.open and cell.source]
    evaluations = [e for source in sources for e in source.evaluations[:1] if e.name.removesuffix("-longer") in PAPERS]
    chosen = {(e.name.removesuffix("-longer"), e.images.name): e for e in sorted(evaluations, key=lambda e: e.name)}
    sliders = []
    for evaluation in chosen.values():
        pair, card = sample_pairs(evaluation.images.pairs)[0], plan.sources.methods[evaluation.name].card
        after = read_image(evaluation.folder / "samples" / f"{pair.name}.png")
        sliders.append(Slider(f"{card.title} on {evaluation.images.title} {pair.name}", pair.read()[0], after))
    return sliders
