"""BRN (Ren et al., IEEE TIP 2020): two recurrent networks, for the rain and the background, that share their states."""

import torch
from torch import Tensor, nn

from derainbench.networks.baselines.layers import conv

# The released files tell the two networks' layers apart by these endings.
_RAIN, _BACKGROUND = "_r", ""
_STORED_BLOCKS = 5
_USED_BLOCKS = {_RAIN: 3, _BACKGROUND: 5}


class BRN(nn.Module):
    def __init__(self, width: int = 32, stages: int = 8) -> None:
        super().__init__()
        self.width, self.stages = width, stages
        for side, inputs in ((_BACKGROUND, 9), (_RAIN, 6)):
            self.add_module(f"conv0{side}", nn.Sequential(conv(inputs, width), nn.ReLU(inplace=True)))
            for gate in "ifgo":
                squash = nn.Tanh() if gate == "g" else nn.Sigmoid()
                self.add_module(f"conv_{gate}{side}", nn.Sequential(conv(3 * width, width), squash))
            for number in range(1, _STORED_BLOCKS + 1):
                layers = [layer for _ in range(2) for layer in (conv(width, width), nn.ReLU(inplace=True))]
                is_used = number <= _USED_BLOCKS[side]
                self.add_module(f"res_conv{number}{side}", nn.Sequential(*layers).requires_grad_(is_used))
            self.add_module(f"conv{side}", nn.Sequential(conv(width, 3)))

    def _stage(self, side: str, estimates: list[Tensor], hidden: list[Tensor], cell: Tensor) -> tuple[Tensor, ...]:
        """One network's new estimate, hidden state and cell. `hidden` has its own state first."""

        def layer(name: str, inputs: Tensor) -> Tensor:
            return self.get_submodule(name + side)(inputs)

        stacked = torch.cat([layer("conv0", torch.cat(estimates, dim=1)), *hidden], dim=1)
        cell = layer("conv_f", stacked) * cell + layer("conv_i", stacked) * layer("conv_g", stacked)
        features = state = layer("conv_o", stacked) * cell.tanh()
        for number in range(1, _USED_BLOCKS[side] + 1):
            features = (layer(f"res_conv{number}", features) + features).relu_()
        return layer("conv", features), state, cell

    def forward(self, images: Tensor) -> Tensor:
        rain = background = images
        zeros = images.new_zeros(images.shape[0], *images.shape[2:], self.width).permute(0, 3, 1, 2)  # channels last
        rain_state = rain_cell = state = cell = zeros
        for _ in range(self.stages):
            rain, rain_state, rain_cell = self._stage(_RAIN, [images, rain], [rain_state, state], rain_cell)
            background, state, cell = self._stage(_BACKGROUND, [images, background, rain], [state, rain_state], cell)
        return background
