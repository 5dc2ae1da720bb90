"""RESCAN (Li et al., ECCV 2018) with GRU units, predicting the whole rain layer at every stage."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from derainbench.networks.baselines.layers import channel_gate, conv

_SQUEEZED = 6
_SLOPE = 0.2
_OPEN = 2.0  # a gate's bias


class RESCAN(nn.Module):
    def __init__(self, width: int = 24, stages: int = 4) -> None:
        super().__init__()
        self.stages = stages
        self.units = nn.ModuleList([_Unit(3, width, 1), *(_Unit(width, width, d) for d in (1, 2, 4, 8))])
        self.mix, self.gate, self.to_rain = (conv(width, width), channel_gate(width, _SQUEEZED), conv(width, 3, 1))
        self.to_rain.weight.data *= 0.1
        nn.init.zeros_(self.to_rain.get_parameter("bias"))
        # Beside the image's brightness, rain is too faint to learn quickly, so the first proposals start as edges.
        edges = self.units[0].get_parameter("from_input.weight").data[2 * width :]
        edges.sub_(edges.mean(dim=(2, 3), keepdim=True)).mul_(4)

    def forward(self, images: Tensor) -> Tensor | list[Tensor]:
        estimates: list[Tensor] = []
        memory: dict[int, Tensor] = {}
        for _ in range(self.stages):
            features = estimates[-1] if estimates else images
            for index, unit in enumerate(self.units):
                features = memory[index] = unit(features, memory.get(index))
            features = self.mix(features)
            estimates.append(images - self.to_rain(leaky_relu(features * self.gate(features), _SLOPE)))
        return estimates if self.training else estimates[-1]


class _Unit(nn.Module):
    """A convolutional GRU whose input is dilated, followed by a channel gate."""

    def __init__(self, inputs: int, width: int, dilation: int) -> None:
        super().__init__()
        self.from_input = conv(inputs, 3 * width, dilation=dilation)
        self.gates_from_memory, self.proposal_from_memory = conv(width, 2 * width), conv(width, width)
        self.gate = channel_gate(width, _SQUEEZED)
        # With PyTorch's initial values a unit passes a tenth of its signal, and five leave too little to learn from.
        nn.init.kaiming_normal_(self.from_input.weight.data[2 * width :], _SLOPE)
        self.from_input.get_parameter("bias").data[:width] = _OPEN
        self.gate.get_parameter("3.bias").data[:] = _OPEN

    def forward(self, features: Tensor, memory: Tensor | None) -> Tensor:
        update, reset, proposal = self.from_input(features).chunk(3, dim=1)
        if memory is None:
            state = update.sigmoid() * proposal.tanh()
        else:
            more_update, more_reset = self.gates_from_memory(memory).chunk(2, dim=1)
            proposal = proposal + self.proposal_from_memory(torch.sigmoid(reset + more_reset) * memory)
            state = memory + torch.sigmoid(update + more_update) * (proposal.tanh() - memory)
        return leaky_relu(state * self.gate(state), _SLOPE)
