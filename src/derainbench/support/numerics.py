"""The version of all the arithmetic that no digest covers: kernels, filters and the decoding of images.

Raise it by hand when an edit there changes results by more than rounding. That renames every run and score.
`tests/test_numerics.py` holds each card's first losses under this version, and fails if they move.
"""

NUMERICS_VERSION = 1
# The parts of the package that it stands for, and that digests of results therefore leave out.
VERSIONED_BY_HAND = ("ops", "scan", "images")
