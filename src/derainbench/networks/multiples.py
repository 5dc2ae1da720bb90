"""Lets a network that needs sides of some multiple take images of any size."""

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

from torch import Tensor, nn

from derainbench.ops.padding import reflect_to_multiple


def padded(network: nn.Module, multiple: int) -> nn.Module:
    """Wraps the network's methods rather than the network, so its class, attributes and state dict stay as they are."""
    for name, wrapper in (("forward", _padded_forward), ("own_loss", _padded_loss)):
        if callable(method := getattr(network, name, None)):
            setattr(network, name, update_wrapper(partial(wrapper, method, multiple), method))
    return network


def _padded_forward(forward: Callable[..., Any], multiple: int, images: Tensor, *others: Any, **named: Any) -> Any:
    def pad(argument: Any) -> Any:
        is_image = isinstance(argument, Tensor) and argument.shape[-2:] == images.shape[-2:]
        return reflect_to_multiple(argument, multiple) if is_image else argument

    def crop(output: Any) -> Any:
        if isinstance(output, list | tuple):
            return list(map(crop, output))
        # An output of another size is left whole, so that the caller's check of its shape still fails.
        fits = isinstance(output, Tensor) and output.shape[-2:] == whole.shape[-2:]
        return output[..., : images.shape[-2], : images.shape[-1]] if fits else output

    whole = pad(images)
    return crop(forward(whole, *map(pad, others), **named))


def _padded_loss(own_loss: Callable[..., Tensor], multiple: int, *inputs: Tensor, target: Tensor) -> Tensor:
    *images, target = (reflect_to_multiple(tensor, multiple) for tensor in (*inputs, target))
    return own_loss(*images, target=target)
