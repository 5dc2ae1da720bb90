"""Restores the user's own photos."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from derainbench.images import image_files, is_writable_name, read_photo, write_photo
from derainbench.methods.finding import choose_method
from derainbench.support.errors import UserError


def plan_outputs(source: Path, output: Path) -> dict[Path, Path]:
    """Where each input's result goes. None lands on an input."""
    if source.is_dir():
        if output.is_file():
            raise UserError(f"{output} is a file, but the results of a folder need a folder")
        inputs = image_files(source, recursive=True)
        if output.resolve() != source.resolve() and output.resolve().is_relative_to(source.resolve()):
            inputs = [path for path in inputs if not path.resolve().is_relative_to(output.resolve())]
        if not inputs:
            raise UserError(f"{source} holds no images")
        outputs = {path: _writable(output / path.relative_to(source)) for path in inputs}
    elif not source.exists():
        raise UserError(f"{source}: no such file or folder")
    elif output.is_dir() or not output.suffix:
        outputs = {source: _writable(output / source.name)}
    elif is_writable_name(output):
        outputs = {source: output}
    else:
        raise UserError(f"cannot write {output}: '{output.suffix}' is not a format that can be written; use .png")

    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    originals = {identity(path) for path in outputs if path.exists()}
    for target in outputs.values():
        if target.exists() and identity(target) in originals:
            raise UserError(f"{target} is an input, and would be overwritten. Choose another output.")
    return outputs


def _writable(path: Path) -> Path:
    return path if is_writable_name(path) else path.with_name(f"{path.name}.png")


def restore(
    source: Path, output: Path, method: str | None, weights: Path | None, say: Callable[[str], None] = print
) -> list[UserError]:
    """Restores every image that it can, and returns the errors of the others."""
    outputs = plan_outputs(source, output)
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
                photo = read_photo(path)
                write_photo(target, dataclasses.replace(photo, pixels=restorer(photo.pixels, bar.update)))
            except UserError as error:
                failures.append(error if path.name in str(error) else UserError(f"{path}: {error}"))
            bar.update(done - bar.n)
    return failures


_BAR = "{l_bar}{bar}| {n:.1f}/{total} images [{elapsed}<{remaining}]"
