"""The GS filter and the scores against image libraries."""

import importlib
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image
from scipy.signal import fftconvolve
from skimage import color, metrics

from derainbench.bench.contest import Contest, Work, available
from derainbench.datasets.demo import bundled_photo
from derainbench.datasets.synthetic import add_rain
from derainbench.measure.folders import score
from derainbench.ops.filter_taps import gs_kernel
from derainbench.ops.filters import KernelFilter

Scorer = Callable[[np.ndarray, np.ndarray], list[float]]


def gs_filter(shrink: int) -> Iterator[Contest]:
    ours = KernelFilter(gs_kernel(10, 32))
    kernel, reach = ours.kernel.astype(np.float32), ours.reach

    def with_ours(image: np.ndarray) -> list[Any]:
        return [ours(torch.from_numpy(image).permute(2, 0, 1)[None])[0].permute(1, 2, 0)]

    def with_opencv(image: np.ndarray) -> list[Any]:
        return [cv2.filter2D(image, -1, kernel)]

    def with_scipy(image: np.ndarray) -> list[Any]:
        from scipy.fft import set_workers

        with set_workers(torch.get_num_threads()):
            padded = np.pad(image, [(reach, reach), (reach, reach), (0, 0)], "reflect")
            return [fftconvolve(padded, kernel[..., None], "valid", axes=(0, 1))]

    for height, width in ((321, 481), (1080, 1920), (3000, 4000)):
        image = np.random.default_rng(0).random((height := height // shrink, width := width // shrink, 3), np.float32)
        peers: dict[str, Work] = {
            "OpenCV filter2D": partial(with_opencv, image),
            "SciPy fftconvolve": partial(with_scipy, image),
        }
        yield Contest(f"GS filter: {width} x {height}", partial(with_ours, image), peers, tolerance=1e-5)


def _scikit_image() -> Scorer:
    def scores(*images: np.ndarray) -> list[float]:
        x, y = (color.rgb2ycbcr(image)[..., 0] for image in images)
        options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}
        return [metrics.peak_signal_noise_ratio(x, y, data_range=255), metrics.structural_similarity(x, y, **options)]

    return scores


def _tensors(images: tuple[np.ndarray, ...]) -> list[torch.Tensor]:
    return [torch.tensor(image).permute(2, 0, 1)[None] / 255 for image in images]


def _pyiqa() -> Scorer:
    create = importlib.import_module("pyiqa").create_metric
    pair = [create(name, test_y_channel=True, color_space="ycbcr", device="cpu") for name in ("psnr", "ssim")]

    def scores(*images: np.ndarray) -> list[float]:
        tensors = _tensors(images)
        return [float(metric(*tensors)) for metric in pair]

    return scores


def _torchmetrics() -> Scorer:
    library, weights = importlib.import_module("torchmetrics.functional.image"), torch.tensor([65.481, 128.553, 24.966])

    def scores(*images: np.ndarray) -> list[float]:
        x, y = ((image.movedim(1, 3) @ weights + 16)[None] for image in _tensors(images))
        pair = library.peak_signal_noise_ratio, library.structural_similarity_index_measure
        return [float(metric(x, y, data_range=255.0)) for metric in pair]

    return scores


def _score_folders(scorer: Scorer, folder: Path) -> list[Any]:
    names = sorted(path.name for path in (folder / "truth").iterdir())
    found = [
        scorer(*(np.asarray(Image.open(folder / side / name)) for side in ("restored", "truth"))) for name in names
    ]
    return list(np.mean(found, axis=0))


def scores(shrink: int) -> Iterator[Contest]:
    scorers, skipped = available({"scikit-image": _scikit_image, "pyiqa": _pyiqa, "torchmetrics": _torchmetrics})
    for count, size in ((40 // shrink, (481, 321)), (4, (1920 // shrink, 1080 // shrink))):
        with tempfile.TemporaryDirectory() as place:
            folder, clean = Path(place), cv2.resize(bundled_photo("coffee.png"), size, interpolation=cv2.INTER_CUBIC)
            for side in ("truth", "restored"):
                (folder / side).mkdir()
                for number in range(count):
                    pixels = clean if side == "truth" else add_rain(clean, np.random.default_rng(number))
                    Image.fromarray(pixels).save(folder / side / f"{number}.png")

            def ours(folder: Path = folder) -> list[Any]:
                return list(score(folder / "restored", folder / "truth")["mean"].values())

            peers: dict[str, Work] = {name: partial(_score_folders, scorer, folder) for name, scorer in scorers.items()}
            # torchmetrics also averages the windows that cross the border.
            yield Contest(f"PSNR and SSIM from disk: {count} x {size[0]} x {size[1]}", ours, peers, 0.01, skipped)
