"""Inference runtimes and PyTorch's compiler as peers: in float32, on PyTorch's number of threads, with no telemetry."""

import io
import os
import sys
import warnings
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor, nn

from derainbench.bench.contest import available

Forward = Callable[..., Tensor]
COMPILER = "torch.compile"


def _as_onnx(network: nn.Module, inputs: tuple[Tensor, ...]) -> bytes:
    # The newer exporter needs a further package.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, inputs, file := io.BytesIO(), dynamo=False)  # type: ignore[arg-type]
    return file.getvalue()


@cache
def _only[Core](make: Callable[[], Core]) -> Core:
    """Each core replaces the signal stack. Once two are freed in the wrong order, any signal crashes the process."""
    return make()


def _openvino(network: nn.Module, inputs: tuple[Tensor, ...]) -> Forward:
    # Importing OpenVINO reports to Google Analytics, unless this package seems to be absent.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    # Left alone, it computes in bfloat16 where the processor has that.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": torch.get_num_threads()}
    core = _only(openvino.Core)
    model = core.compile_model(core.read_model(_as_onnx(network, inputs)), "CPU", settings)
    return lambda *tensors: torch.from_numpy(model([tensor.numpy() for tensor in tensors], share_outputs=True)[0])


def _onnx_runtime(network: nn.Module, inputs: tuple[Tensor, ...]) -> Forward:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import. By default it reports to Microsoft.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Or its threads would slow the next side.
    session = onnxruntime.InferenceSession(_as_onnx(network, inputs), options, ["CPUExecutionProvider"])

    def forward(*tensors: Tensor) -> Tensor:
        feed = {given.name: tensor.numpy() for given, tensor in zip(session.get_inputs(), tensors, strict=True)}
        return torch.from_numpy(session.run(None, feed)[0])

    return forward


def _compiled(network: nn.Module, inputs: tuple[Tensor, ...]) -> Forward:
    """Freezing folds batch normalisation into the convolutions."""
    forward = torch.compile(network, dynamic=False, options={"freezing": True})
    forward(*inputs)
    return forward


def prepared(
    network: nn.Module, inputs: tuple[Tensor, ...], with_compiler: bool
) -> tuple[dict[str, Forward], dict[str, str]]:
    """The network in each runtime, for inputs of these shapes; and why any runtime is missing."""
    runtimes = {"OpenVINO": _openvino, "ONNX Runtime": _onnx_runtime}
    if with_compiler:
        runtimes[COMPILER] = _compiled
    return available({name: partial(prepare, network, inputs) for name, prepare in runtimes.items()})
