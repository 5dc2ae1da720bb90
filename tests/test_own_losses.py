"""Each network's `own_loss` against its authors' formula in NumPy and SciPy, given the outputs of its layers."""

import numpy as np
import pytest
import torch
from network_cases import NAMES, small_network
from scipy import ndimage
from test_losses import ssim

from derainbench.methods.library import load_card

ORACLES = {}


def oracle_of(name):
    return lambda function: ORACLES.setdefault(name, function)


def through(layer, *arrays):
    return layer(*(torch.from_numpy(np.ascontiguousarray(array)) for array in arrays)).detach().numpy()


def outputs_of(layer, network, images):
    """What the layer gives while the network runs, and then the network's result."""
    seen = []
    with layer.register_forward_hook(lambda _, inputs, output: seen.append(output.detach().numpy())):
        result = through(network, images)
    return *seen, result


def l1(a, b):
    return np.abs(a - b).mean()


def mse(a, b):
    return np.square(a - b).mean()


def grey(images):
    return np.einsum("nchw,c->nhw", images, [0.299, 0.587, 0.114])[:, None]


def padded(images, border, mode):
    return np.pad(images, [(0, 0), (0, 0), (border, border), (border, border)], mode)


def window_mean(values, side):
    """Over the pixels of each window that lie inside the image."""
    total, count = (ndimage.uniform_filter(v, side, mode="constant", axes=(2, 3)) for v in (values, 0 * values + 1))
    return total / count


def block_means(values, side):
    batch, height, width = values.shape
    return values.reshape(batch, height // side, side, width // side, side).mean(axis=(2, 4))


@oracle_of("derainnet")
def derainnet(network, rainy, clean):
    def detail(images):
        images = padded(images, 10, "symmetric")
        mean = window_mean(images, 31)
        variance = window_mean(images**2, 31) - mean**2
        slope = variance / (variance + 1)
        return images - (window_mean(slope, 31) * images + window_mean(mean - slope * mean, 31))

    return mse(through(network.body, detail(rainy))[..., 6:-6, 6:-6], detail(clean)[..., 10:-10, 10:-10])


@oracle_of("dualcnn")
def dualcnn(network, rainy, clean):
    structure = through(network.structure, padded(grey(rainy), 6, "reflect"))
    detail, truth = through(network.detail, grey(rainy)), grey(clean)
    true_detail = truth - ndimage.gaussian_filter(truth, 1, mode="mirror", axes=(2, 3))
    return mse(structure + detail, truth) + 0.01 * mse(structure, truth) + 0.01 * mse(detail, true_detail)


@oracle_of("fecnet")
def fecnet(network, dark, bright):
    def spectrum(images):
        values = np.fft.rfft2(images)
        values.imag[abs(values.imag) < 1e-11] = 0.0  # A negative real number has the phase +pi.
        return values

    first, second = outputs_of(network.AmplitudeNet, network, dark)
    amplitude = l1(np.abs(spectrum(first)), np.abs(spectrum(bright)))
    phase = l1(np.angle(spectrum(second)), np.angle(spectrum(bright)))
    return l1(second, bright) + 0.5 * l1(first, bright) + 0.1 * amplitude + 0.1 * phase


def split(layer, images):
    return [part.detach().numpy() for part in layer(torch.from_numpy(images))]


def adjusted(network, light, ratio):
    return through(network.adjust, np.concatenate([light, np.broadcast_to(ratio, light.shape)], axis=1))


def each_mean(images):
    return images.mean(axis=(1, 2, 3), keepdims=True)


def kind_terms(network, dark, bright, equal_weight, slope_weight):
    def slope(images, axis):
        steps = np.abs(np.diff(np.pad(images, [(0, 0), (0, 0), (0, 1), (0, 1)]), axis=axis))
        return (steps - steps.min()) / (np.ptp(steps) + 1e-4)

    def slope_error(a, b):
        return sum(mse(slope(a, axis), slope(b, axis)) for axis in (2, 3))

    dark = np.stack([(image - image.min()) / np.ptp(image) for image in dark])
    (r_low, i_low), (r_high, i_high) = split(network.decompose, dark), split(network.decompose, bright)
    loss = l1(r_low * i_low, dark) + l1(r_high * i_high, bright) + equal_weight * l1(r_low, r_high)
    for axis in (2, 3):
        both = slope(i_low, axis) + slope(i_high, axis)
        loss += 0.2 * (both * np.exp(-10 * both)).mean()
        for light, image in ((i_low, dark), (i_high, bright)):
            loss += 0.15 * (slope(light, axis) / np.maximum(slope(grey(image), axis), 0.01)).mean()
    restored = through(network.restore, r_low, i_low)
    loss += (
        mse(restored, r_high) + 1 - ssim(restored, r_high) + slope_weight * slope_error(grey(restored), grey(r_high))
    )
    for given, wanted in ((i_low, i_high), (i_high, i_low)):
        light = adjusted(network, given, each_mean(wanted / (given + 1e-4)))
        loss += 0.5 * (mse(light, wanted) + slope_error(light, wanted))
    return loss


oracle_of("kind")(lambda *given: kind_terms(*given, equal_weight=0.01, slope_weight=1))
oracle_of("kind++")(lambda *given: kind_terms(*given, equal_weight=0.009, slope_weight=0))


@oracle_of("uretinex-net")
def uretinex_net(network, dark, bright):
    def slopes(images):
        return [np.abs(np.diff(images, axis=axis)) for axis in (2, 3)]

    (p, q), (r_high, l_high) = split(network.decompose, dark), split(network.decompose, bright)
    loss = l1(p * q, dark) + 0.1 * mse(q[:, 0], dark.max(1)) + l1(r_high * l_high, bright)
    loss += 0.1 * mse(l_high[:, 0], bright.max(1))
    loss += 0.1 * sum((a * np.exp(-10 * b)).mean() for a, b in zip(slopes(l_high), slopes(grey(bright)), strict=True))
    for g, m in ((0.1, 0.5), (0.15, 0.55), (0.2, 0.6)):
        r, light = through(network.refine_reflectance, p, q), through(network.refine_light, q)
        loss += g * mse(p, r) + m * mse(q, light)
        p = (dark * q + (g + 0.05) * r) / (q**2 + g + 0.05)
        q = ((dark * p).sum(1)[:, None] + (m + 0.05) * light) / ((p**2).sum(1)[:, None] + m + 0.05)
    loss += mse(r, r_high) + 1 - ssim(r, r_high) + 20 * sum(slope.mean() for slope in slopes(light))
    relit = adjusted(network, light, 1 / (each_mean(light / (l_high + 1e-4)) + 1e-4))
    loss += sum(map(l1, slopes(relit), slopes(light), strict=True))
    return loss + mse(r * relit, bright) + 1 - ssim(r * relit, bright)


@oracle_of("retinexnet")
def retinexnet(network, dark, bright):
    def smoothness(illumination, reflectance):
        edges = [window_mean(np.abs(np.diff(grey(reflectance), axis=axis)), 3) for axis in (2, 3)]
        steps = [np.abs(np.diff(illumination, axis=axis)) for axis in (2, 3)]
        return sum((step * np.exp(-10 * edge)).mean() for step, edge in zip(steps, edges, strict=True))

    def decomposed(images):
        layers = through(network.decompose, np.concatenate([images.max(axis=1, keepdims=True), images], axis=1))
        return layers[:, :3], layers[:, 3:]

    (r_low, i_low), (r_high, i_high) = decomposed(dark), decomposed(bright)
    relit, _ = outputs_of(network.exit, network, dark)
    return (
        (l1(r_low * i_low, dark) + l1(r_high * i_high, bright))
        + 0.001 * (l1(r_high * i_low, dark) + l1(r_low * i_high, bright))
        + 0.1 * (smoothness(i_low, r_low) + smoothness(i_high, r_high))
        + 0.01 * l1(r_low, r_high)
        + (l1(r_low * relit, bright) + 3 * smoothness(relit, r_low))
    )


@oracle_of("zero-dce")
def zero_dce(network, dark, _):
    raw_curves, enhanced = outputs_of(network.e_conv7, network, dark)
    curves, spatial = np.tanh(raw_curves), 0
    for neighbour in ((0, 1), (2, 1), (1, 0), (1, 2)):
        kernel = np.zeros((1, 3, 3))
        kernel[0, 1, 1], kernel[0, *neighbour] = 1, -1
        contrasts = (ndimage.correlate(block_means(x.mean(1), 4), kernel, mode="constant") for x in (dark, enhanced))
        spatial += mse(*contrasts)
    red, green, blue = enhanced.mean(axis=(2, 3)).T
    colour = np.sqrt((red - green) ** 4 + (red - blue) ** 4 + (green - blue) ** 4).mean()
    exposure = mse(block_means(enhanced.mean(1), 16), 0.6)
    batch, _, height, width = curves.shape
    down, across = (np.square(np.diff(curves, axis=axis)).sum() for axis in (2, 3))
    variation = 2 * (down / ((height - 1) * width) + across / (height * (width - 1))) / batch
    return spatial + 5 * colour + 10 * exposure + 200 * variation


@oracle_of("ir-sde")
def ir_sde(network, rainy, clean):
    steps, settled = network.sampling_steps, 10 / 255
    with torch.random.fork_rng(devices=[]):  # The loss will make the same two draws.
        t, noise = torch.randint(1, steps + 1, (len(rainy),)).numpy(), torch.randn(rainy.shape, dtype=torch.float64)
    f = np.cos((np.arange(steps + 2) / (steps + 2) + 0.008) / 1.008 * np.pi / 2) ** 2
    thetas = 1 - f[1:] / f[0]
    sums = np.cumsum(thetas) - thetas[0]
    dt, at = -np.log(0.005) / sums[-1], t[:, None, None, None]
    a, b, c = (np.exp(-rate * dt) for rate in (thetas[at], sums[at], sums[at - 1]))
    deviation = settled * np.sqrt(1 - b**2)
    x = rainy + (clean - rainy) * b + deviation * noise.numpy()
    predicted = through(network.predictor, x - rainy, rainy, t)
    stepped = x - (thetas[at] * (rainy - x) + 2 * settled**2 * thetas[at] * predicted / deviation) * dt
    return abs(stepped - rainy - (a * (1 - c**2) * (x - rainy) + c * (1 - a**2) * (clean - rainy)) / (1 - b**2)).mean()


@pytest.mark.parametrize("name", ORACLES)
def test_the_loss_is_its_authors_formula(name):
    network = small_network(name).double()
    # As initialised, their layers are so flat that the small terms would vanish.
    if name in ("retinexnet", "kind", "kind++", "uretinex-net"):
        for weight in (parameter for parameter in network.parameters() if parameter.dim() == 4):
            torch.nn.init.kaiming_normal_(weight)
    images, target = torch.rand(2, 2, 3, 32, 48, dtype=torch.float64) * torch.tensor([0.4, 0.7, 1]).view(3, 1, 1)
    images = images**3
    tolerance = 1e-6 if name in ("derainnet", "ir-sde") else 1e-10  # A filter and a schedule are in float32.
    expected = ORACLES[name](network, images.numpy(), target.numpy())
    assert network.own_loss(images, target=target).item() == pytest.approx(expected, rel=tolerance)


def test_relighting_does_not_train_retinexnets_decomposition():
    network, (dark, bright) = small_network("retinexnet"), torch.rand(2, 1, 3, 16, 16)

    def gradient():
        return torch.autograd.grad(network.own_loss(dark, bright), network.decompose[0].weight)[0]

    before = gradient()
    torch.nn.init.normal_(network.entry.weight)
    assert torch.equal(gradient(), before)


def test_every_loss_of_a_networks_own_has_an_oracle():
    assert {name for name in NAMES if (recipe := load_card(name).recipe) and recipe.loss.get("own")} == set(ORACLES)
