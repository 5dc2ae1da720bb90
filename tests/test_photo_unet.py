"""The network for photos, against the same network written in PyTorch's own convolutions."""

import pytest
import torch
from freqmamba_oracle import conv, shuffled, unshuffled, within
from network_cases import relative_error
from torch.nn import functional

from derainbench.networks.photo_unet import PhotoUNet


def plain_unet(weights, image):
    """For one image, three widths and one block a stage."""

    def layer(maps, name):
        return conv(within(weights, name), maps)

    def stage(maps, index):
        return maps + layer(layer(maps, f"stages.{index}.0.first").relu(), f"stages.{index}.0.second")

    height, width = image.shape[1:]
    padded = functional.pad(image, (0, -width % 8, 0, -height % 8), mode="reflect")
    top = stage(layer(unshuffled(4 * padded - 2), "stem"), 0)
    middle = stage(layer(unshuffled(top), "down.0"), 1)
    bottom = stage(layer(unshuffled(middle), "down.1"), 2)
    middle = stage(middle + shuffled(layer(bottom, "up.0")), 3)
    top = stage(top + shuffled(layer(middle, "up.1")), 4)
    return image + shuffled(layer(top, "head"))[:, :height, :width]


@pytest.mark.parametrize("shape", [(2, 3, 32, 48), (1, 3, 37, 21)])
def test_outputs_and_gradients_match_plain_convolutions(shape):
    torch.manual_seed(0)
    network, images, direction = PhotoUNet(blocks=[1] * 5), torch.rand(shape), torch.randn(shape)
    torch.nn.init.normal_(network.head.weight, std=0.05)  # Else the input would be nearly all of the output.
    weights = {name: value.double().requires_grad_() for name, value in network.state_dict().items()}

    expected = torch.stack([plain_unet(weights, image) for image in images.double()])
    expected.backward(direction.double())
    output = network(images)
    output.backward(direction)
    with torch.no_grad():
        restored = network(images)

    torch.testing.assert_close(output, expected.float(), atol=1e-4, rtol=0)
    torch.testing.assert_close(restored, expected.float(), atol=1e-4, rtol=0)
    # One ReLU whose input rounds to the other side of zero moves a gradient by up to a hundredth.
    for name, parameter in network.named_parameters():
        assert relative_error(parameter.grad, weights[name].grad) < 0.03, name


def test_blocks_that_do_not_fit_the_widths_are_refused():
    with pytest.raises(ValueError, match="a value for each width"):
        PhotoUNet(widths=[16, 32], blocks=[1, 1])
