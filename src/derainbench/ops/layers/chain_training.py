"""GSDerainNet's training as one step for autograd.

Between two kernels Python runs on one core, with a cold cache. So the weights of all layers are transformed together,
and the convolution's kernel adds the skip connections' gradients.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from derainbench.ops.layers.batch_norm import normalise, normalise_backward
from derainbench.ops.layers.convolution import (
    NO_MAPS,
    convolve_backward,
    convolve_forward,
    in_whole_panels,
    transformed_layers,
    turned,
    weight_gradient,
    work_space,
)
from derainbench.ops.simd.products import PANEL


def chain_training(images: Tensor, base: Tensor | None, layers: Any) -> Tensor:
    detail = (images if base is None else images - base).permute(0, 2, 3, 1).contiguous()
    pairs = [(layer.conv, layer.norm) for layer in layers]
    parameters = [tensor for conv, norm in pairs for tensor in (conv.weight, conv.bias, norm.weight, norm.bias)]
    return images + _Chain.apply(detail, [norm for _, norm in pairs], *parameters).permute(0, 3, 1, 2)


def _ends_pair(layer: int) -> bool:
    return layer > 0 and layer % 2 == 0


class _Chain(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, detail: Tensor, norms: list[Any], *parameters: Tensor) -> Tensor:
        weights = torch.stack([in_whole_panels(weight) for weight in parameters[::4]])
        points = transformed_layers(weights)
        features, convolved, context.statistics, work = [detail], [], [], work_space(points)
        for layer, (of_layer, bias, norm) in enumerate(zip(points, parameters[1::4], norms, strict=True)):
            convolved.append(convolve_forward(features[-1], of_layer, bias.contiguous(), work))
            skip = features[-2] if _ends_pair(layer) else NO_MAPS
            output, statistics = normalise(convolved[-1], norm, layer < len(norms) - 1, skip)
            features.append(output)
            context.statistics.append(statistics)
        context.save_for_backward(weights, *features[:-1], *convolved)
        return features[-1]

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (weights, *saved), depth, parts = context.saved_tensors, len(context.statistics), torch.get_num_threads()
        features, convolved, points = saved[:depth], saved[depth:], transformed_layers(turned(weights))
        d_points, d_biases = points.new_zeros(depth, parts, *points.shape[1:]), points.new_zeros(depth, parts, PANEL)
        gradient, d_skip, d_norms, work = gradient.contiguous(), NO_MAPS, {}, work_space(points)
        for layer in reversed(range(depth)):
            d_convolved, *d_norms[layer] = normalise_backward(convolved[layer], context.statistics[layer], gradient)
            added, d_skip = d_skip, gradient if _ends_pair(layer) else NO_MAPS
            slabs = d_points[layer], d_biases[layer]
            gradient = convolve_backward(features[layer], points[layer], d_convolved, work, *slabs, added)
        gradients: list[Tensor] = []
        d_weights = weight_gradient(d_points.sum(1)).contiguous()
        for layer, (d_weight, d_bias) in enumerate(zip(d_weights, d_biases.sum(1), strict=True)):
            inputs, outputs = features[layer].shape[3], convolved[layer].shape[3]
            gradients += [d_weight[:outputs, :inputs], d_bias[:outputs], *d_norms[layer]]
        return gradient, None, *gradients
