"""Writes the tables, claims and report again from a folder's record and scores, with no data and no training."""

from pathlib import Path

from tqdm import tqdm

from derainbench.report.exports import write_exports, write_sources
from derainbench.report.figures.summaries import draw_overview
from derainbench.report.folder import SOURCES, STAMPS, figure_file, fixed_files, open_results
from derainbench.report.page.illustrations import illustrate, shipped_sliders
from derainbench.report.page.writing import write_page
from derainbench.report.results import Results, read_results
from derainbench.report.table_plot import plot_table
from derainbench.report.tables import write_table
from derainbench.support.errors import UserError
from derainbench.support.locations import is_recorded
from derainbench.support.ownership import Ledger


def rebuild(source: Path, folder: Path) -> Path:
    """Returns the report's path. The committed record gains only that page."""
    results, in_place = read_results(source), folder.resolve() == source.resolve()
    if not in_place and (is_recorded(folder) or (folder / STAMPS).exists()):
        raise UserError(f"{folder} holds the results of another run. Choose another folder.")
    record, ledger = results.record, open_results(folder)
    if is_recorded(folder):
        return _write_page(results, ledger)

    kept = [name for name in record.figures if not in_place and figure_file(source, name).exists()]
    untouched = {folder / name for name in SOURCES} if in_place else set()
    ledger.check(path for path in fixed_files(folder, record.tables, kept) if path not in untouched)
    if not in_place:
        write_sources(results, ledger)
        for name in record.figures:
            if name in kept:
                ledger.write(figure_file(folder, name), figure_file(source, name).read_bytes())
            else:
                ledger.remove(figure_file(folder, name))  # The page would show another run's.
    write_exports(results, ledger)
    for name in record.tables:
        write_table(results, name, ledger)
        plot_table(results, name, ledger)
    draw_overview(results, ledger)
    return _write_page(results, ledger)


def _write_page(results: Results, ledger: Ledger) -> Path:
    record = results.record
    drawn = [name for name, figure in record.figures.items() if not figure.reason]
    lacking = [name for name in drawn if not figure_file(ledger.folder, name).exists()]
    progress = tqdm(lacking, "drawing", unit="figure", leave=False, disable=None)
    return write_page(results, ledger, shipped_sliders(record), {name: illustrate(name, record) for name in progress})
