"""Compares an imported split with what the catalogue knows of the real set."""

import math

from derainbench.datasets.splits import Split
from derainbench.datasets.store import title
from derainbench.support.errors import UserError

_PSNR_TOLERANCE = 0.002
_PSNR_OF_ANOTHER_SET = 1.0
_MOST_COPIES = 0.9


def edition_label(split: Split) -> str:
    """How the split differs from the published set; empty if it does not."""
    entry = split.entry
    if entry is None or split.content_digest == entry.content_digest:
        return ""
    differences, count = [], len(split.pairs)
    if entry.count and count != entry.count:
        differences.append(f"{'partial' if count < entry.count else 'different edition'}: {count} of {entry.count}")
    if entry.sizes and (odd := {tuple(size) for size in split.survey.sizes.tolist()} - set(entry.sizes)):
        differences.append("different edition: images of {} x {}".format(*max(odd)))
    elif abs(gap := _psnr_gap(split)) > _PSNR_TOLERANCE:
        differences.append(f"different edition: input PSNR off by {gap:+.3f} dB")
    elif entry.content_digest and not differences:
        differences.append("not the pinned copy: same size and input PSNR, other bytes")
    return "; ".join(differences)


def _psnr_gap(split: Split) -> float:
    entry = split.entry
    if entry is None or entry.input_psnr is None or len(split.pairs) != entry.count:
        return 0.0
    return float(split.survey.input_psnr.mean()) - entry.input_psnr[1]


def refuse_if_another_set(split: Split, source: object) -> None:
    """A real set's name must not land on something that is plainly not that set."""
    entry = split.entry
    if entry is None:
        return
    problem = f"{source} is not {title(split.dataset)}"
    own_name = "To use it anyway, import it under a name of your own."
    if entry.count and len(split.pairs) > entry.count:
        counts = f"it has {len(split.pairs)} {split.name} images, not {entry.count}."
        if split.dataset.startswith("rain100"):
            counts += " Rain200L and Rain200H often go by the older names."
        raise UserError(f"{problem}: {counts} {own_name}")
    if abs(gap := _psnr_gap(split)) > _PSNR_OF_ANOTHER_SET:
        raise UserError(f"{problem}: the PSNR of its inputs is off by {gap:+.2f} dB. {own_name}")
    if looks_swapped(split):
        raise UserError(f"{problem} as published: its inputs and ground truth look swapped. {own_name}")


def refuse_if_truths_are_copies(split: Split) -> None:
    """Some pairs may be free of rain, to teach a model to leave such photos alone, but not nearly all."""
    equal = [pair for pair, psnr in zip(split.pairs, split.survey.input_psnr, strict=True) if psnr == math.inf]
    if len(equal) > _MOST_COPIES * len(split.pairs):
        files = " and ".join(map(str, equal[0].files))
        raise UserError(
            f"in {len(equal)} of {len(split.pairs)} pairs the ground truth is a copy of the input, as in {files}. "
            "Check which folder holds the ground truth."
        )


def looks_swapped(split: Split) -> bool:
    """Rain and haze add light, and darkness removes it. PSNR cannot tell, being symmetric."""
    brighter, darker = split.survey.brighter_and_darker.sum(axis=0).tolist()
    right, wrong = (darker, brighter) if split.task == "dark" else (brighter, darker)
    return bool(wrong > 2 * right)
