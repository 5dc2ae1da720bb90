"""Restores the user's own photos."""

import dataclasses
from pathlib import Path

from tqdm import tqdm

from derainbench.images import encode_photo, holds_16_bits, read_photo
from derainbench.methods.finding import choose_method
from derainbench.methods.photo_outputs import Ledgers, Say, plan_outputs
from derainbench.support.errors import UserError

_BAR = "{l_bar}{bar}| {n:.1f}/{total} images [{elapsed}<{remaining}]"


def restore(source: Path, output: Path, method: str | None, weights: Path | None, say: Say = print) -> list[UserError]:
    """Restores every image that it can, and returns the errors of the others."""
    ledgers = Ledgers()
    outputs = plan_outputs(source, output, ledgers, say)
    card, found = choose_method(method, weights)
    if found != weights:
        say(f"using {found}")

    from derainbench.methods.tiling import Restorer
    from derainbench.methods.weights import ready_method
    from derainbench.ops.tensors import best_device

    card, network = ready_method(card, found)
    restorer, failures = Restorer(network.to(best_device()), card.tiling), []
    with tqdm(total=len(outputs), desc="restoring", bar_format=_BAR, disable=None) as bar:
        for done, (path, target) in enumerate(outputs.items(), 1):
            try:
                photo = read_photo(path, keep_depth=holds_16_bits(target))
                restored = dataclasses.replace(photo, pixels=restorer(photo.pixels, bar.update))
                ledgers.beside(target).write(target, encode_photo(target, restored))
            except UserError as error:
                failures.append(error if path.name in str(error) else UserError(f"{path}: {error}"))
            bar.update(done - bar.n)
    return failures
