"""The network for photos, against the same network written in PyTorch's own convolutions."""

import pytest
import torch
from torch.nn import functional

from derainbench.networks.photo_unet import PhotoUNet


def plain_unet(weights, images):
    """For three widths and one block a stage. Resampling is a strided convolution here, not a shuffle."""

    def convolved(maps, name):
        return functional.conv2d(maps, weights[f"{name}.weight"], weights.get(f"{name}.bias"), padding=1)

    def stage(maps, index):
        return maps + convolved(convolved(maps, f"stages.{index}.0.first").relu(), f"stages.{index}.0.second")

    def cells(channels):
        """Picks each pixel of a 2 x 2 cell, by row, column and then channel."""
        return torch.eye(4 * channels, dtype=images.dtype).reshape(-1, 2, 2, channels).permute(0, 3, 1, 2)

    def halved(maps):
        return functional.conv2d(maps, cells(maps.shape[1]), stride=2)

    def doubled(maps):
        return functional.conv_transpose2d(maps, cells(maps.shape[1] // 4), stride=2)

    def mixed(maps, name):
        return functional.conv2d(maps, weights[f"{name}.weight"][..., None, None], weights[f"{name}.bias"])

    height, width = images.shape[2:]
    padded = functional.pad(images, (0, -width % 8, 0, -height % 8), mode="reflect")
    top = stage(convolved(halved(4 * padded - 2), "stem"), 0)
    middle = stage(mixed(halved(top), "down.0"), 1)
    bottom = stage(mixed(halved(middle), "down.1"), 2)
    middle = stage(middle + doubled(mixed(bottom, "up.0")), 3)
    top = stage(top + doubled(mixed(middle, "up.1")), 4)
    return images + doubled(convolved(top, "head"))[..., :height, :width]


@pytest.mark.parametrize("shape", [(2, 3, 32, 48), (1, 3, 37, 21)])
def test_outputs_and_gradients_match_plain_convolutions(shape):
    torch.manual_seed(0)
    network, images, direction = PhotoUNet(blocks=[1] * 5), torch.rand(shape), torch.randn(shape)
    torch.nn.init.normal_(network.head.weight, std=0.05)  # Else the input would be nearly all of the output.
    weights = {name: value.double().requires_grad_() for name, value in network.state_dict().items()}

    expected = plain_unet(weights, images.double())
    expected.backward(direction.double())
    output = network(images)
    output.backward(direction)
    with torch.no_grad():
        restored = network(images)

    torch.testing.assert_close(output, expected.float(), atol=1e-4, rtol=0)
    torch.testing.assert_close(restored, expected.float(), atol=1e-4, rtol=0)
    # One ReLU whose input rounds to the other side of zero moves a gradient by up to a hundredth.
    for name, parameter in network.named_parameters():
        assert (parameter.grad - weights[name].grad).norm() < 0.03 * weights[name].grad.norm(), name


def test_blocks_that_do_not_fit_the_widths_are_refused():
    with pytest.raises(ValueError, match="a value for each width"):
        PhotoUNet(widths=[16, 32], blocks=[1, 1])
