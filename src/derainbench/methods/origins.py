"""Where a value comes from."""

from enum import StrEnum


class Origin(StrEnum):
    TRAINED = "trained"
    AUTHORS_WEIGHTS = "authors-weights"
    AUTHORS_IMAGES = "authors-images"
    COMPUTED = "computed"  # it needs neither training nor weights
    NOT_RUN = "not-run"
    FAILED = "failed"

    @property
    def label(self) -> str:
        return "trained here" if self is Origin.TRAINED else self.replace("authors-", "authors' ").replace("-", " ")


# The ways in which a method that learns can be measured.
WAYS = (Origin.TRAINED, Origin.AUTHORS_WEIGHTS, Origin.AUTHORS_IMAGES)
