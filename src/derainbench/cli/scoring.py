"""The command that scores the user's own images."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from derainbench.cli.common import JsonFlag, print_columns, print_json, say


def score(
    restored: Annotated[Path, Argument(help="An image, or a folder of them.")],
    truth: Annotated[Path | None, Argument(help="An image, a folder, or an imported test set's name.")] = None,
    protocol: Annotated[str, Option(help="y, y-rounded, rgb or gt-mean.")] = "y",
    metric: Annotated[list[str] | None, Option(help="psnr, ssim, biqi or one of pyiqa's. May be repeated.")] = None,
    crop_truth: Annotated[
        bool, Option("--crop-truth", help="Accept results cut to a multiple of 16 or the like, and say so.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Score images. By default PSNR and SSIM, or BIQI if there is no truth."""
    from derainbench.measure import folders

    print_scores(folders.score(restored, truth, protocol, metric or (), crop_truth), as_json)


def print_scores(result: dict[str, Any], as_json: bool) -> None:
    """`result` is from `folders.summarise_scores`."""
    from derainbench.metrics.fidelity import GT_MEAN, GT_MEAN_NOTE

    if result["protocol"] == GT_MEAN:
        say(GT_MEAN_NOTE)
    metrics = list(result["mean"])
    for name in metrics:
        if undefined := sum(image[name] is None for image in result["images"]):
            say(f"{name} is undefined for {undefined} of {result['count']} images, which its mean leaves out")
    if as_json:
        return print_json(result)

    def formatted(row: dict[str, float | None]) -> list[str]:
        return ["undefined" if row[name] is None else f"{row[name]:.{4 if name == 'ssim' else 3}f}" for name in metrics]

    label = f"mean of {result['count']}"
    if result["protocol"]:
        label += f", protocol {result['protocol']}"
    if cropped := result.get("truth_cropped"):
        label += f", {cropped['count']} truths cropped at the {cropped['at']}"
    mean = [label, *formatted(result["mean"])]
    print_columns([["image", *metrics], *([row["name"], *formatted(row)] for row in result["images"]), mean])
