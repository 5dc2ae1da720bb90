"""The Python interface, as docs/python.md describes it."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
from pictures import load, own_set, rainy, save, scene
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio
from torch.utils.data import DataLoader

import derainbench
from derainbench import UserError
from derainbench.api import networks
from derainbench.methods.finding import shipped_weights
from derainbench.support.locations import PROJECT

CLEAN = scene(0)
RAINY = rainy(CLEAN)


def tensor(pixels):
    return torch.tensor(pixels).permute(2, 0, 1)


KINDS = {
    "text": lambda pixels: str(save(f"{pixels.sum()}.png", pixels)),
    "path": lambda pixels: save(f"{pixels.sum()}.png", pixels),
    "PIL": Image.fromarray,
    "bytes": lambda pixels: pixels,
    "reversed view": lambda pixels: pixels[..., ::-1].copy()[..., ::-1],
    "doubles": lambda pixels: pixels / 255,
    "array batch": lambda pixels: pixels[None] / np.float32(255),
    "byte tensor": tensor,
    "tensor with gradients": lambda pixels: (tensor(pixels) / 255).requires_grad_(),
    "half batch": lambda pixels: (tensor(pixels)[None] / 255).half(),
}


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_manuals_examples_run():
    examples = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/python.md").read_text(), re.DOTALL)
    assert len(python("\n".join(examples)).split()) == 3


@pytest.mark.parametrize("first", KINDS)
def test_any_two_kinds_score_as_their_files(first):
    wanted = peak_signal_noise_ratio(CLEAN, RAINY)
    for second in KINDS:
        a, b = KINDS[first](RAINY), KINDS[second](CLEAN)
        assert derainbench.psnr(a, b, "rgb") == pytest.approx(wanted)
        assert derainbench.ssim(a, b) == derainbench.ssim(RAINY, CLEAN)


def test_floats_are_clipped_and_rounded_and_batches_averaged():
    overshooting = np.array([[[-0.1, 100.4 / 255, 1.2]]])
    assert derainbench.psnr(overshooting, np.uint8([[[0, 100, 255]]]), "rgb") == np.inf
    wanted = np.mean([peak_signal_noise_ratio(CLEAN, image) for image in (RAINY, scene(1))])
    assert derainbench.psnr(np.stack([RAINY, scene(1)]), np.stack([CLEAN] * 2), "rgb") == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (CLEAN.astype(float), "must lie in"),
        (tensor(CLEAN) / 127.5 - 1, "must lie in"),
        (CLEAN * np.nan, "must lie in"),
        (CLEAN.astype(int), "must be uint8"),
        (CLEAN[..., 0], "H x W x 3"),
        (CLEAN[:0], "no pixels"),
        (torch.tensor(CLEAN), "3 x H x W"),
        (CLEAN.tolist(), "not list"),
        ("absent.png", "absent.png"),
    ],
)
def test_what_is_no_image_is_refused(image, cause):
    for call in (derainbench.restore, lambda image: derainbench.psnr(CLEAN, image)):
        with pytest.raises(UserError, match=cause):
            call(image)


@pytest.mark.parametrize(("other", "cause"), [(CLEAN[1:], "sizes differ"), (np.stack([CLEAN] * 2), "1 and 2")])
def test_images_that_do_not_pair_up_are_refused(other, cause):
    with pytest.raises(UserError, match=cause):
        derainbench.psnr(CLEAN, other)


@pytest.mark.parametrize("kind", KINDS)
def test_restore_returns_the_commands_result_in_the_kind_that_it_was_given(kind, cli):
    cli("restore", save("in.png", RAINY), "-o", "out.png")
    restored = derainbench.restore(given := KINDS[kind](RAINY))
    if isinstance(given, np.ndarray | torch.Tensor):
        assert (type(restored), restored.dtype, restored.shape) == (type(given), given.dtype, given.shape)
    else:
        assert isinstance(restored, Image.Image)
    assert derainbench.psnr(restored, "out.png", "rgb") > 55 > derainbench.psnr(RAINY, "out.png", "rgb")


def test_restore_is_the_loaded_network_on_each_image_of_a_batch():
    batch, network = torch.stack([tensor(RAINY), tensor(scene(1))]) / 255, derainbench.load()
    with torch.no_grad():
        torch.testing.assert_close(derainbench.restore(batch), network(batch).clamp(0, 1))
    assert not network.training and derainbench.restore(batch[:0]).shape == batch[:0].shape


def test_a_pil_image_is_turned_upright_and_keeps_its_alpha():
    exif = Image.Exif()
    exif[0x0112] = 6
    with Image.open(save("a.png", np.rot90(np.dstack([RAINY, CLEAN[..., 0]])), exif=exif)) as image:
        derainbench.restore(image).save("b.png")
    assert np.array_equal(load("b.png"), np.dstack([derainbench.restore(RAINY), CLEAN[..., 0]]))


def test_a_model_is_loaded_again_only_when_its_file_changes(monkeypatch):
    loads, ready_method = [], networks.ready_method
    monkeypatch.setattr(networks, "ready_method", lambda *choice: loads.append(choice) or ready_method(*choice))
    results = []
    for method in ("everyday", "gsderainnet"):
        Path("w.safetensors").write_bytes(shipped_weights(method).read_bytes())
        results += [derainbench.restore(RAINY, weights="w.safetensors") for _ in range(2)]
    assert len(loads) == 2 and (results[0] == results[1]).all() and (results[1] != results[2]).any()


def test_load_takes_a_plain_checkpoint_and_never_gives_untrained_weights():
    torch.save({"model": (state := derainbench.create("rescan").state_dict())}, "w.pth")
    torch.testing.assert_close(derainbench.load("rescan", "w.pth").state_dict(), state)
    with pytest.raises(UserError, match="no trained weights"):
        derainbench.load("rescan")


def test_a_data_set_works_in_a_loader_with_workers():
    own_set("mine", "test", [1, 2])
    pairs = derainbench.dataset("mine")
    degraded, truth = (torch.cat(side) for side in zip(*DataLoader(pairs, num_workers=2), strict=True))
    assert pairs.names == ["1", "2"]
    torch.testing.assert_close(truth, torch.stack([tensor(scene(seed)) for seed in (1, 2)]) / 255)
    torch.testing.assert_close(degraded[1], tensor(rainy(scene(2), 2)) / 255)


def test_the_version_is_the_projects():
    assert derainbench.__version__ == tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]


def test_scores_and_finding_weights_need_no_torch():
    save("a.png", CLEAN)
    code = "import sys, derainbench.cli, derainbench.methods.finding; derainbench.ssim('a.png', 'a.png')"
    assert python(f"{code}; print('torch' in sys.modules)") == "False\n"


def test_the_variable_that_opencv_sets_on_import_is_put_back():
    code = "import os; before = dict(os.environ); import derainbench; derainbench.psnr; print(os.environ == before)"
    assert python(f"import os; os.environ.pop('LD_LIBRARY_PATH', None); {code}") == "True\n"


HOST = """
import os, sys, random
import cv2, matplotlib, numpy, torch
from PIL import Image

Image.init()
torch.set_num_threads(2)
cv2.setNumThreads(3)

def settings():
    return {
        "path": list(sys.path),
        "environment": dict(os.environ),
        "Pillow": (Image.MAX_IMAGE_PIXELS, dict(Image.OPEN), dict(Image.SAVE), dict(Image.EXTENSION)),
        "threads": (torch.get_num_threads(), cv2.getNumThreads()),
        "plots": dict(dict.items(matplotlib.rcParams)),
        "torch": (torch.is_grad_enabled(), torch.backends.cudnn.allow_tf32),
        "pickles": set(torch.serialization.get_safe_globals()),
        "random": (torch.get_rng_state().tolist(), numpy.random.get_state()[1].tolist(), random.getstate()),
    }

before = settings()
import derainbench
with torch.random.fork_rng():
    derainbench.create("mine.yaml")
derainbench.load("prenet", "w.pth")
derainbench.psnr(derainbench.restore("a.tif"), derainbench.restore("a.tif", "freqmamba"))
try:
    derainbench.restore("a.heic")
except derainbench.UserError:
    print([name for name, value in settings().items() if value != before[name]])
"""


def test_the_library_changes_nothing_in_its_host():
    save("a.tif", RAINY)
    Path("a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(64))
    Path("mine.yaml").write_text("network: torch.nn.Identity")
    torch.save({"net": derainbench.create("prenet").state_dict(), "best": np.float64(1)}, "w.pth")
    assert python(HOST) == "[]\n"
