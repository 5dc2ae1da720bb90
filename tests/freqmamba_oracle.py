"""FreqMamba's equations 5 to 8 and the choices of docs/papers.md, for one image, sharing no code with the package.

Maps are float64 tensors of channels x H x W. `weights` is a state dict. Where a weight's layout is free, it is read as
the package stores it: the four scan directions, and the channels of a pixel shuffle.
"""

from dataclasses import dataclass

import numpy as np
import pywt
import torch
from torch.nn import functional


def within(weights, prefix):
    return {name.removeprefix(f"{prefix}."): t for name, t in weights.items() if name.startswith(f"{prefix}.")}


def conv(weights, maps, groups=1):
    kernel = weights["weight"] if weights["weight"].dim() == 4 else weights["weight"][:, :, None, None]
    return functional.conv2d(maps, kernel, weights.get("bias"), padding="same", groups=groups)


def layer_norm(weights, maps):
    normal = (maps - maps.mean(0)) / (maps.var(0, correction=0) + 1e-5).sqrt()
    return normal * weights["weight"][:, None, None] + weights["bias"][:, None, None]


def by_rows(top, left, height, width):
    return [(y, x) for y in range(top, top + height) for x in range(left, left + width)]


def spatial_path(height, width):
    return by_rows(0, 0, height, width)


def band_path(height, width):
    """Each quadrant, in it each band, in that each pixel."""
    band_height, band_width = height // 4, width // 4
    bands = [band for y, x in by_rows(0, 0, 2, 2) for band in by_rows(2 * y, 2 * x, 2, 2)]
    return [pixel for y, x in bands for pixel in by_rows(y * band_height, x * band_width, band_height, band_width)]


def mamba(weights, maps, path):
    """DWConv, SiLU, the scan in four directions, layer norm."""
    channels, height, width = maps.shape
    x = functional.silu(conv(within(weights, "conv"), maps, groups=channels)).numpy()
    rows, columns = path(height, width), [(y, x) for x, y in path(width, height)]
    total = np.zeros_like(x)
    for k, pixels in enumerate([rows, columns, rows[::-1], columns[::-1]]):
        A, D = -weights["A_log"][k].exp().numpy(), weights["D"][k].numpy()
        to_step, step_bias = weights["step_weight"][k].numpy(), weights["step_bias"][k].numpy()
        to_b, to_c, to_low_rank = np.split(weights["coefficients.weight"].chunk(4)[k].numpy(), [len(A), 2 * len(A)])
        h = np.zeros_like(A)
        for row, column in pixels:
            u = x[:, row, column]
            step = np.logaddexp(0, to_low_rank @ u @ to_step + step_bias)
            h = np.exp(step * A) * h + np.outer(to_b @ u, step * u)
            total[:, row, column] += to_c @ u @ h + D * u
    return layer_norm(within(weights, "norm"), torch.from_numpy(total))


def band_branch(weights, maps):
    """Equation 7, before its gate."""
    packets = pywt.WaveletPacket2D(maps.numpy(), "haar", maxlevel=2)
    grid = packets.get_level(2, "freq")
    tiled = torch.from_numpy(np.block([[band.data for band in row] for row in grid]))
    scanned = mamba(within(weights, "mamba"), tiled, band_path)
    for row, strip in zip(grid, scanned.chunk(4, dim=1), strict=True):
        for band, values in zip(row, strip.chunk(4, dim=2), strict=True):
            band.data = values.numpy()
    return torch.from_numpy(packets.reconstruct())


def fourier_branch(weights, maps):
    """Equation 5."""

    def refined(name, values):
        hidden = functional.leaky_relu(conv(within(weights, f"{name}.0"), torch.from_numpy(values)), 0.1)
        return conv(within(weights, f"{name}.2"), hidden).numpy()

    spectrum = np.fft.rfft2(conv(within(weights, "project"), maps).numpy())
    spectrum.imag[abs(spectrum.imag) < 1e-11] = 0.0  # A negative real number has the phase +pi.
    changed = refined("amplitude", np.abs(spectrum)) * np.exp(1j * refined("phase", np.angle(spectrum)))
    return torch.from_numpy(np.fft.irfft2(changed, maps.shape[1:]))


def unshuffled(maps):
    return torch.cat([maps[:, y::2, x::2] for y, x in by_rows(0, 0, 2, 2)])


def shuffled(maps):
    result = maps.new_empty(len(maps) // 4, 2 * maps.shape[1], 2 * maps.shape[2])
    for (y, x), part in zip(by_rows(0, 0, 2, 2), maps.chunk(4), strict=True):
        result[:, y::2, x::2] = part
    return result


@dataclass
class PlainFreqMamba:
    weights: dict
    blocks: list
    fourier: bool = True
    band: bool = True
    spatial_mamba: bool = True
    prior: bool = True

    def block(self, weights, features):
        normal = layer_norm(within(weights, "norm"), features)
        gate, projected = functional.silu(normal), conv(within(weights, "spatial.0"), normal)
        mixer = within(weights, "spatial.1")
        spatial = mamba(mixer, projected, spatial_path) if self.spatial_mamba else conv(mixer, projected)
        branches = [features + spatial * gate]  # equation 6, and the residual connection
        if self.band:
            branches.append(band_branch(within(weights, "band"), normal) * gate)
        if self.fourier:
            branches.append(fourier_branch(within(weights, "fourier"), features))
        return conv(within(weights, "fuse"), torch.cat(branches))

    def stage(self, number, features):
        for index in range(self.blocks[number]):
            features = self.block(within(self.weights, f"stages.{number}.{index}"), features)
        return features

    def conv(self, name, maps):
        return conv(within(self.weights, name), maps)

    def descend(self, number, features, image):
        features = unshuffled(self.conv(f"down.{number}", features))
        if not self.prior:
            return features
        small = functional.interpolate(image[None], features.shape[1:], mode="area")[0]
        projected = self.conv(f"priors.{number}.0", small)
        return features * mamba(within(self.weights, f"priors.{number}.1"), projected, spatial_path) + features

    def ascend(self, number, features, skip):
        return torch.cat([shuffled(self.conv(f"up.{number}", features)), skip])

    def __call__(self, image):
        _, height, width = image.shape
        padded = torch.from_numpy(np.pad(image, [(0, 0), (0, -height % 32), (0, -width % 32)], "reflect"))
        full = self.stage(0, self.conv("stem", padded))
        half = self.stage(1, self.descend(0, full, padded))
        quarter = self.stage(2, self.descend(1, half, padded))
        features = self.stage(3, self.descend(2, quarter, padded))
        features = self.stage(4, self.conv("merge.0", self.ascend(0, features, quarter)))
        features = self.stage(5, self.conv("merge.1", self.ascend(1, features, half)))
        features = self.stage(6, self.ascend(2, features, full))
        return image + self.conv("head", features)[:, :height, :width]
