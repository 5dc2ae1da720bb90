"""The tensors of a checkpoint: the network's, and the optimiser's."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from derainbench.methods.tensor_files import network_part


def training_state(network: nn.Module, optimiser: torch.optim.Optimizer) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Also returns the outline of the optimiser's state: its nesting and plain values, as JSON."""
    tensors = {f"network.{name}": tensor for name, tensor in network.state_dict().items()}

    def outlined(value: Any, name: str) -> Any:
        if isinstance(value, Tensor):
            tensors[name] = value
            return {"tensor": name, "strides": value.stride()}
        if isinstance(value, Mapping):
            return {key: outlined(item, f"{name}.{key}") for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [outlined(item, f"{name}.{index}") for index, item in enumerate(value)]
        return value

    state = optimiser.state_dict()
    # A group's settings come from the recipe. Only its count of steps, which SOAP keeps there, is state.
    counts = {key: value for key, value in state["param_groups"][0].items() if key == "step"}
    return tensors, {"state": outlined(state["state"], "optimiser"), "group": counts}


def restore_training_state(
    tensors: Mapping[str, Tensor],
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    outline: Mapping[str, Any] | None = None,
) -> None:
    def filled(value: Any) -> Any:
        if isinstance(value, dict) and "tensor" in value:
            # In its own memory layout, as in an unbroken run: the last bits depend on it.
            tensor = tensors[value["tensor"]]
            return tensor.new_empty_strided(tensor.shape, value["strides"]).copy_(tensor)
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        return list(map(filled, value)) if isinstance(value, list) else value

    network.load_state_dict(network_part(tensors))
    outline = outline or _outline_of_version_1(tensors, optimiser.param_groups[0]["params"])
    state = {int(index): filled(value) for index, value in outline["state"].items()}
    groups = [optimiser.state_dict()["param_groups"][0] | outline["group"]]
    optimiser.load_state_dict({"state": state, "param_groups": groups})


def _outline_of_version_1(tensors: Mapping[str, Tensor], parameters: list[Tensor]) -> dict[str, Any]:
    """That version had no outline. Each tensor was a single number, or laid out as its parameter is."""
    state: dict[str, Any] = {}
    for key, tensor in tensors.items():
        if key.startswith("optimiser."):
            _, index, name = key.split(".", 2)
            strides = parameters[int(index)].stride() if tensor.dim() else ()
            state.setdefault(index, {})[name] = {"tensor": key, "strides": strides}
    return {"state": state, "group": {}}
