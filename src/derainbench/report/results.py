"""A record with its per-image scores: all that tables, claims and the page are made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from derainbench.report.migrations import from_version_1
from derainbench.report.record import FORMAT, RECORD_FILE, SCORES_FILE, Record
from derainbench.support.errors import UserError
from derainbench.support.files import check_format, read_json
from derainbench.support.schema import validated
from derainbench.support.tidy import read_csv

LABEL_COLUMNS = ("method", "origin", "trained_on", "seed", "dataset")
# A series is what one job measured of one method. A cell names its series, one for each seed.
SCORE_COLUMNS = (*LABEL_COLUMNS, "image", "scene", "protocol", "metric", "value", "series")


@dataclass(frozen=True)
class Results:
    record: Record
    scores: pd.DataFrame

    def per_image(self, series: str, protocol: str, metric: str) -> pd.DataFrame:
        return self.scores.iloc[self._positions.get((series, protocol, metric), [])]

    @cached_property
    def _positions(self) -> dict[tuple[str, str, str], Sequence[int]]:
        return dict(self.scores.groupby(["series", "protocol", "metric"]).indices)


def read_scores(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    """Every column but the value is text. An undefined score is NaN."""
    rows = read_csv(path)
    if missing := [column for column in columns if rows and column not in rows[0]]:
        raise UserError(f"{path} is damaged: it has no column '{missing[0]}'")
    try:
        values = pd.Series([float(row["value"] or "nan") for row in rows], dtype=float)
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from error
    return pd.DataFrame(rows, columns=list(columns), dtype=str).assign(value=values)


def read_results(folder: Path) -> Results:
    content = read_json(path := folder / RECORD_FILE)
    check_format(path, version := content.get("format") if isinstance(content, dict) else None, FORMAT)
    scores = read_scores(folder / SCORES_FILE, SCORE_COLUMNS[:-1] if version == 1 else SCORE_COLUMNS)
    if version == 1:
        try:
            content, scores = from_version_1(content, scores)
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{path} is damaged: {error!r}") from error
    return Results(validated(Record, content, path), scores)
