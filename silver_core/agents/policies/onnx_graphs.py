"""Reading and checking an ONNX file. Only standard operators are run, within a limit on memory."""

from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, read_limited

MOST_MODEL_BYTES = 200 * MEGABYTE
MOST_WORKING_BYTES = 250 * MEGABYTE
_SAMPLING = "draws random numbers. Export the greedy policy: its logits, Q-values or mean controls"
_LOOPING = "loops, which could take any time. Export it with the loop unrolled"
_REFUSED = {
    **dict.fromkeys(("Multinomial", "Bernoulli", "RandomNormal", "RandomNormalLike"), _SAMPLING),
    **dict.fromkeys(("RandomUniform", "RandomUniformLike"), _SAMPLING),
    **dict.fromkeys(("Loop", "Scan"), _LOOPING),
}


def library(name: str) -> Any:
    """A module of the optional extra `onnx`."""
    try:
        return import_module(name)
    except ImportError:
        raise SilverError("ONNX agents need two more libraries. Run `pip install onnx onnxruntime`.") from None


def every(kind: str, message: Any) -> Iterator[Any]:
    """Each message of this kind, however deep in subgraphs, functions and attributes it lies."""
    if message.DESCRIPTOR.name == kind:
        yield message
        if kind == "TensorProto":
            return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from every(kind, inner)


def _parsed(content: bytes) -> Any:
    onnx = library("onnx")
    try:
        model = onnx.load_model_from_string(content)
    except library("google.protobuf.message").DecodeError:
        model = onnx.ModelProto()
    names = [name for node in every("NodeProto", model) for name in (*node.input, *node.output)]
    names += [slot.name for slot in (*model.graph.input, *model.graph.output)]
    # protobuf gives a name that is not UTF-8 as bytes.
    if not model.graph.output or any(isinstance(name, bytes) for name in names):
        raise SilverError("That is not a whole ONNX model. Export it again, as docs/agents.md shows.")
    if model.functions or any(every("SparseTensorProto", model)):
        raise SilverError("The model holds functions or sparse tensors of its own. Export it with torch's defaults.")
    return model


def _check_operators(model: Any) -> None:
    for node in every("NodeProto", model):
        if node.domain not in ("", "ai.onnx"):
            raise SilverError(f"The model uses the custom operator {node.op_type[:60]}. Export it with standard ones.")
        if node.op_type in _REFUSED:
            raise SilverError(f"The model's {node.op_type} {_REFUSED[node.op_type]}.")


def read_model(path: Path) -> Any:
    """The model as one `onnx.ModelProto`, with the weights that torch writes beside it taken in."""
    model = _parsed(read_limited(path, MOST_MODEL_BYTES))
    files: dict[str, bytes] = {}
    taken = 0
    for tensor in every("TensorProto", model):
        if tensor.data_location != tensor.EXTERNAL:
            continue
        place = {entry.key: entry.value for entry in tensor.external_data}
        beside = next((file for file in path.parent.iterdir() if file.name == place.get("location")), None)
        if beside is None:
            raise SilverError(
                f"{path.name} keeps its weights in {place.get('location', '')[:80]!r}, which is not beside it. "
                "Put it there, or export with external_data=False."
            )
        if beside.name not in files:
            files[beside.name] = read_limited(beside, MOST_MODEL_BYTES - sum(map(len, files.values())))
        offset, length = place.get("offset", "0"), place.get("length", str(len(files[beside.name])))
        if not (offset + length).isdecimal() or not offset or not length or len(offset + length) > 40:
            raise SilverError(f"{path.name} is damaged. Export it again.")
        if (taken := taken + int(length)) > MOST_MODEL_BYTES:
            raise SilverError(f"{path.name} has weights past the limit of {MOST_MODEL_BYTES // MEGABYTE} MB.")
        tensor.raw_data = files[beside.name][int(offset) : int(offset) + int(length)]
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return model


@cache
def _runtime() -> Any:
    runtime = library("onnxruntime")
    runtime.disable_telemetry_events()
    memory = runtime.OrtMemoryInfo("Cpu", runtime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, runtime.OrtMemType.DEFAULT)
    runtime.create_and_register_allocator(memory, runtime.OrtArenaCfg({"max_mem": MOST_WORKING_BYTES}))
    return runtime


@lru_cache(2)
def session(content: bytes) -> Any:
    """A session of ONNX Runtime on one thread."""
    model = _parsed(content)
    _check_operators(model)
    if any(tensor.data_location == tensor.EXTERNAL for tensor in every("TensorProto", model)):
        raise SilverError("The stored model points to other files, and was not opened. Import it again.")
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    try:
        # Folding constants would allocate outside the limit.
        return runtime.InferenceSession(
            content, options, ["CPUExecutionProvider"], disabled_optimizers=["ConstantFolding"], enable_fallback=False
        )
    except Exception as error:  # the runtime's exceptions have no base of their own
        raise SilverError(f"ONNX Runtime cannot load the model: {str(error)[:300]}. Export it again.") from None
