"""Fills a network with values that depend only on each tensor's size, so that it can be compared with its authors'."""

import math

import numpy as np
import torch

from derainbench.networks.baselines.vmambair import ChannelScan
from derainbench.networks.mamba import Mamba2d


def values(*shape):
    count = math.prod(shape)
    scale = 0.5 if sum(side > 1 for side in shape) <= 1 else 0.7 / math.sqrt(count / shape[0])
    return torch.from_numpy(np.random.RandomState(count).standard_normal(shape) * scale).float()


@torch.no_grad()
def filled(network):
    by_shape = {shape: values(*shape) for shape in {parameter.shape for parameter in network.parameters()}}
    for parameter in network.parameters():
        parameter.copy_(by_shape[parameter.shape])
    for scan in network.modules():
        if isinstance(scan, Mamba2d | ChannelScan):
            _fill_in_mambas_layout(scan)
    return network.eval()


def _fill_in_mambas_layout(scan):
    (directions, states, width), rank = scan.A_log.shape, scan.step_weight.shape[1]
    scan.coefficients.weight.copy_(values(directions, rank + 2 * states, width).roll(-rank, 1).flatten(0, 1))
    scan.step_weight.copy_(values(directions, width, rank).mT)
    scan.A_log.copy_(values(directions * width, states).view(directions, width, states).mT)
    scan.D.copy_(values(directions * width).view(directions, width))


def fingerprint(output):
    corners = output[0, 0, 0, 0], output[0, 1, 16, 24], output[0, 2, 31, 47]
    return [float(value) for value in (output.mean(), output.std(correction=0), *corners)]
