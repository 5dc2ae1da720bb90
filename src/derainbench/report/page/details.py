"""What a cell opens to: its origin and its per-image scores. The page's script shows them."""

import math
from pathlib import Path
from typing import Any

from derainbench.report.cells import METRIC_LABELS, Cell
from derainbench.report.results import Results


class Details:
    """Collects the cells as the page is written. Cells on one set share its images' names."""

    def __init__(self, results: Results, folder: Path) -> None:
        self._results, self._folder = results, folder
        self.data: dict[str, Any] = {"cells": [], "images": {}}

    def add(self, cell: Cell) -> int:
        """Returns its number."""
        place = ", ".join(filter(None, [cell.row, cell.dataset, METRIC_LABELS[cell.metric]]))
        facts = [[term, text] for term, text in self._facts(cell).items() if text]
        detail: dict[str, Any] = {"table": cell.table.reference, "title": place, "facts": facts}
        if cell.scores:
            if cell.scored_on not in self.data["images"]:
                rows = self._results.per_image(cell.series[0], cell.table.protocol, cell.metric)
                self.data["images"][cell.scored_on] = sorted(rows["image"])
            detail["images"] = cell.scored_on
            detail["columns"] = [f"seed {run.seed}" for run in cell.runs] or [METRIC_LABELS[cell.metric]]
            detail["scores"] = [
                " ".join("none" if math.isnan(value) else cell.formatted(value) for value in values)
                for values in cell.scores.values.tolist()
            ]
        self.data["cells"].append(detail)
        return len(self.data["cells"]) - 1

    def _facts(self, cell: Cell) -> dict[str, str]:
        published = cell.printed and cell.printed + cell.unit
        if cell.estimate is None or cell.grade is None:
            return {"Published": published, cell.origin.label.capitalize(): "; ".join(cell.notes)}
        over = "test scenes and seeds" if len(cell.runs) > 1 else "test scenes alone"
        interval, images = cell.interval(cell.estimate), cell.images
        files = [name for name in cell.score_files(self._folder) if (self._folder / name).exists()]
        return {
            "Measured": cell.with_unit(cell.estimate.value),
            "95% interval": interval and f"{interval}{cell.unit}, over {over}",
            "Published": published,
            "Evidence": f"{cell.evidence}: {'; '.join(cell.grade.reasons) or cell.grade.evidence.meaning}",
            "Origin": cell.source or "it needs no training",
            "Network": f"{cell.params:,} parameters" if cell.params else "",
            "Notes": "; ".join(cell.remarks),
            "Images": f"{images.count}, digest {images.digest}, protocol {cell.table.protocol}" if images else "",
            "Runs": "\n".join(cell.run_folders(self._folder) or cell.run_names),
            "Values in": "\n".join(files),
            "Commit": " ".join(cell.commits),
        }
