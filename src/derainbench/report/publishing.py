"""The workflow's jobs that write tables, figures and the report. Each imports only what it needs."""

import importlib

from derainbench.papers.tables import PAPERS, tables
from derainbench.plan.figures import figure_specs
from derainbench.plan.graph import Plan, Publication
from derainbench.report.gathering import gather_all, gather_table


def publish(plan: Plan, publication: Publication) -> None:
    key, folder = publication.key, plan.results
    if key in plan.tables:
        from derainbench.report.table_plot import plot_table
        from derainbench.report.tables import write_table

        write_table(results := gather_table(plan, key), key, folder)
        plot_table(results, key, folder)
    elif key == "cells":
        from derainbench.report.exports import write_exports

        write_exports(gather_all(plan), folder)
    elif key == "overview_figures":
        from derainbench.report.figures.summaries import draw_overview

        draw_overview(gather_all(plan), folder)
    elif key == "report":
        from derainbench.report.page import write_page
        from derainbench.report.sliders import choose_sliders

        _remove_outdated(plan)
        write_page(gather_all(plan), folder, choose_sliders(plan))
    else:
        from derainbench.report.figures.style import save

        group = key.removesuffix("_figures")
        module = importlib.import_module(f"derainbench.report.figures.{group}")
        for figure, path in zip(plan.figure_groups[group], publication.files, strict=True):
            save(getattr(module, figure.spec.draw.partition(".")[2])(figure), path)


def _remove_outdated(plan: Plan) -> None:
    """A table or figure from earlier settings would pass for one of this run. Users' own files stay."""
    current = {path for publication in plan.publications() for path in publication.files}
    for folder in ("tables", "figures"):
        for path in (path for paper in PAPERS for path in (plan.results / folder).glob(f"{paper}_*")):
            if path not in current and path.stem in (*tables(), *figure_specs()):
                path.unlink()
