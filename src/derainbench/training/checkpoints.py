"""The tensors of a checkpoint: the network's, and the optimiser's."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from derainbench.methods.tensor_files import network_part


def training_state(network: nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    tensors = {f"network.{name}": tensor for name, tensor in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser.{index}.{name}": tensor for name, tensor in state.items()}
    return tensors


def restore_training_state(tensors: Mapping[str, Tensor], network: nn.Module, optimiser: torch.optim.Optimizer) -> None:
    network.load_state_dict(network_part(tensors))
    parameters = optimiser.param_groups[0]["params"]
    state: dict[int, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        if key.startswith("optimiser."):
            _, index, name = key.split(".", 2)
            # In the parameter's own memory layout, as in an unbroken run: the last bits depend on it.
            moment = torch.empty_like(parameters[int(index)]).copy_(tensor) if tensor.dim() else tensor
            state.setdefault(int(index), {})[name] = moment
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
