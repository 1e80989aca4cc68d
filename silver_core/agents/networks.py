"""Networks as data: a list of layer kinds and a set of tensors, with no code or pickle."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from silver_core.schema.cards import Architecture

N_FEATURES = 16
CONVOLVED = 64 * 7 * 7
ACTIVATIONS: dict[str, type[nn.Module]] = {
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "elu": nn.ELU,
    "leakyrelu": nn.LeakyReLU,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
    "sigmoid": nn.Sigmoid,
    "selu": nn.SELU,
    "celu": nn.CELU,
    "mish": nn.Mish,
    "relu6": nn.ReLU6,
    "softplus": nn.Softplus,
    "softsign": nn.Softsign,
    "hardtanh": nn.Hardtanh,
    "hardswish": nn.Hardswish,
    "identity": nn.Identity,
}


class Frames(nn.Conv2d):
    """NatureCNN's first convolution, on frames valued 0 to 255.

    Folding each 4×4 block of pixels into channels turns the 8×8 kernel of stride 4 into the same sum
    as a 2×2 kernel of stride 1, which CPUs compute a quarter faster.
    """

    def __init__(self) -> None:
        super().__init__(4, 32, 8, stride=4)

    def forward(self, frames: Tensor) -> Tensor:
        # Moving four pixels at a time, as one 32-bit word, makes the rearrangement several times faster.
        words = frames.to(torch.uint8).contiguous().view(torch.int32).reshape(-1, 4, 21, 4, 21)
        blocks = words.permute(0, 2, 4, 1, 3).reshape(-1, 21, 21, 16).view(torch.uint8)
        kernel = functional.pixel_unshuffle(self.weight.contiguous(), 4) / 255
        return functional.conv2d(blocks.float().permute(0, 3, 1, 2), kernel, self.bias)


class PictureInput(nn.Module):
    """Gives an observation this `shape`, puts its axes in this `order`, and divides it by `scale`."""

    shape: Tensor
    order: Tensor
    scale: Tensor

    def __init__(self, shape: object, order: object, scale: object) -> None:
        super().__init__()
        self.register_buffer("shape", torch.as_tensor(shape, dtype=torch.long).clone())
        self.register_buffer("order", torch.as_tensor(order, dtype=torch.long).clone())
        self.register_buffer("scale", torch.as_tensor(scale, dtype=torch.float32).clone())

    def forward(self, observations: Tensor) -> Tensor:
        pictures = observations.reshape(-1, *self.shape.tolist())
        return pictures.permute(0, *(self.order + 1).tolist()).float() / self.scale


class Standardise(nn.Module):
    """LayerNorm without affine terms."""

    def forward(self, values: Tensor) -> Tensor:
        return functional.layer_norm(values, values.shape[-1:])


class Normalise(nn.Module):
    """The observation statistics of SB3's VecNormalize."""

    mean: Tensor
    scale: Tensor
    clip: Tensor

    def __init__(self, mean: object, scale: object, clip: object) -> None:
        super().__init__()
        for name, value in (("mean", mean), ("scale", scale), ("clip", clip)):
            self.register_buffer(name, torch.as_tensor(value, dtype=torch.float32).clone())

    def forward(self, observations: Tensor) -> Tensor:
        return ((observations - self.mean) / self.scale).clamp(-self.clip, self.clip)


class Columns(nn.Module):
    """Picks columns. Where `is_category`, it gives 1 if the column holds that `category`, and otherwise 0."""

    source: Tensor
    category: Tensor
    is_category: Tensor

    def __init__(self, source: object, category: object, is_category: object) -> None:
        super().__init__()
        self.register_buffer("source", torch.as_tensor(source, dtype=torch.long).clone())
        self.register_buffer("category", torch.as_tensor(category, dtype=torch.float32).clone())
        self.register_buffer("is_category", torch.as_tensor(is_category, dtype=torch.bool).clone())

    def forward(self, observations: Tensor) -> Tensor:
        picked = observations[:, self.source]
        return torch.where(self.is_category, picked == self.category, picked)


class _OneNumber(nn.Module):
    number: Tensor

    def __init__(self, number: object) -> None:
        super().__init__()
        self.register_buffer("number", torch.as_tensor(number, dtype=torch.float32).clone())


class Leaky(_OneNumber):
    """LeakyReLU with this slope."""

    def forward(self, values: Tensor) -> Tensor:
        return torch.where(values > 0, values, values * self.number)


class Clamp(_OneNumber):
    """Limits values to this distance from zero."""

    def forward(self, values: Tensor) -> Tensor:
        return values.clamp(-self.number, self.number)


class Between(nn.Module):
    """Limits values to a range."""

    limits: Tensor

    def __init__(self, limits: object) -> None:
        super().__init__()
        self.register_buffer("limits", torch.as_tensor(limits, dtype=torch.float32).clone())

    def forward(self, values: Tensor) -> Tensor:
        return values.clamp(self.limits[0], self.limits[1])


class RaisedToPower(_OneNumber):
    """Raises values to this power."""

    def forward(self, values: Tensor) -> Tensor:
        return values**self.number


class Exponential(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.exp()


class Lstm(nn.Module):
    """One step of one LSTM layer, with the gates in torch's order. Its state is the output, then the cell."""

    weight: Tensor
    bias: Tensor

    def __init__(self, weight: object, bias: object) -> None:
        """`weight` reads the input, followed by the last output."""
        super().__init__()
        for name, value in (("weight", weight), ("bias", bias)):
            self.register_buffer(name, torch.as_tensor(value, dtype=torch.float32).clone())

    @property
    def state_width(self) -> int:
        return len(self.bias) // 2

    def forward(self, values: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        output, cell = state.chunk(2, dim=1)
        gates = functional.linear(torch.cat([values, output], dim=1), self.weight, self.bias)
        admit, keep, new, emit = gates.chunk(4, dim=1)
        cell = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
        output = emit.sigmoid() * cell.tanh()
        return output, torch.cat([output, cell], dim=1)


_FROM_TENSORS: dict[str, type[nn.Module]] = {
    "normalise": Normalise,
    "columns": Columns,
    "leaky": Leaky,
    "clamp": Clamp,
    "picture": PictureInput,
    "between": Between,
    "power": RaisedToPower,
    "lstm": Lstm,
}
_PLAIN: dict[str, type[nn.Module]] = {
    **ACTIVATIONS,
    "flatten": nn.Flatten,
    "layernorm": Standardise,
    "exp": Exponential,
}


def linear(weight: object, bias: object) -> nn.Linear:
    matrix = torch.as_tensor(weight, dtype=torch.float32)
    layer = nn.Linear(matrix.shape[1], matrix.shape[0], device="meta").to_empty(device="cpu")
    layer.load_state_dict({"weight": matrix, "bias": torch.as_tensor(bias, dtype=torch.float32)})
    return layer


def convolution(weight: object, bias: object, stride: int) -> nn.Conv2d:
    kernels = torch.as_tensor(weight, dtype=torch.float32)
    layer = nn.Conv2d(kernels.shape[1], len(kernels), kernels.shape[2], stride, device="meta").to_empty(device="cpu")
    layer.load_state_dict({"weight": kernels, "bias": torch.as_tensor(bias, dtype=torch.float32)})
    return layer


def convolutions() -> list[nn.Module]:
    return [Frames(), nn.ReLU(), nn.Conv2d(32, 64, 4, 2), nn.ReLU(), nn.Conv2d(64, 64, 3), nn.ReLU(), nn.Flatten()]


def pixel_encoder(extractor: Literal["layernorm", "paper"]) -> nn.Sequential:
    dense: list[nn.Module]
    if extractor == "paper":
        dense = [nn.Linear(CONVOLVED, 512), nn.ReLU(), nn.Linear(512, 128), nn.ReLU()]
        dense += [nn.Linear(128, N_FEATURES), nn.ReLU()]
    else:
        dense = [Standardise(), nn.Linear(CONVOLVED, 512), Standardise(), nn.ReLU(), nn.Linear(512, N_FEATURES)]
    return nn.Sequential(*convolutions(), *dense)


def _kind(layer: nn.Module) -> str:
    if type(layer) is nn.Conv2d:
        return f"conv{layer.stride[0]}"
    kinds = {Frames: "frames", nn.Linear: "linear"} | {v: k for k, v in (_PLAIN | _FROM_TENSORS).items()}
    return kinds[type(layer)]


def _layer(kind: str, tensors: Mapping[str, Tensor]) -> nn.Module:
    if kind == "linear":
        return linear(**tensors)
    if kind in _FROM_TENSORS:
        return _FROM_TENSORS[kind](**tensors)
    if kind in _PLAIN:
        return _PLAIN[kind]()
    if kind != "frames":
        return convolution(**tensors, stride={"conv1": 1, "conv2": 2, "conv4": 4}[kind])
    layer = Frames()
    layer.load_state_dict(tensors)
    return layer


class Network(nn.Module):
    """An agent's parts, each a chain of layers.

    `encoder` turns an observation into features (it is empty for vector observations) and `head` turns
    those into Q-values, logits or controls. `value` is the critic. A wide imported encoder also has
    a `bottleneck` down to 16 features, and a `bottleneck_head` that approximates the head from them.
    `squash`, where there is one, takes controls into −1 to 1, which then stand for the actions' bounds.
    `spread` gives the standard deviation of sampled controls, from what the head's last dense layer reads.
    A recurrent network has a `memory` between encoder and head: its LSTM layers, and all others up to the features.
    """

    PARTS = ("encoder", "memory", "head", "value", "bottleneck", "bottleneck_head", "squash", "spread")
    encoder: nn.Sequential
    memory: nn.Sequential
    head: nn.Sequential
    value: nn.Sequential
    bottleneck: nn.Sequential
    bottleneck_head: nn.Sequential
    squash: nn.Sequential
    spread: nn.Sequential

    def __init__(self, **parts: Iterable[nn.Module]) -> None:
        super().__init__()
        for name in self.PARTS:
            self.add_module(name, nn.Sequential(*parts.get(name, ())))
        self.to(device="cpu", memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.requires_grad_(False).eval()

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """The features and the outputs, at the first step of an episode."""
        encoded, _ = self.encode(observations, torch.zeros(len(observations), self.state_width))
        return self.bottleneck(encoded), self.head(encoded)

    @property
    def state_width(self) -> int:
        return sum(layer.state_width for layer in self.memory if isinstance(layer, Lstm))

    def encode(self, observations: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """What the head reads, and the next recurrent state. Each has a row for each observation."""
        values, state, start = self.encoder(observations), state.clone(), 0
        for layer in self.memory:
            if isinstance(layer, Lstm):
                own = slice(start, start := start + layer.state_width)
                values, state[:, own] = layer(values, state[:, own])
            else:
                values = layer(values)
        return values, state

    def deviations(self, encoded: Tensor) -> Tensor:
        """The standard deviation of each control, before any squashing."""
        last = max(index for index, layer in enumerate(self.head) if isinstance(layer, nn.Linear))
        return self.spread(self.head[:last](encoded))

    def parts(self) -> dict[str, nn.Sequential]:
        return {name: part for name in self.PARTS if len(part := getattr(self, name))}

    def architecture(self) -> Architecture:
        return {name: tuple(_kind(layer) for layer in part) for name, part in self.parts().items()}

    def tensors(self) -> dict[str, Tensor]:
        return {name: tensor.contiguous() for name, tensor in self.state_dict().items()}

    @classmethod
    def build(cls, architecture: Architecture, tensors: Mapping[str, Tensor]) -> "Network":
        return cls(
            **{
                part: [_layer(kind, under(f"{part}.{index}.", tensors)) for index, kind in enumerate(kinds)]
                for part, kinds in architecture.items()
            }
        )


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


@contextmanager
def one_thread() -> Iterator[None]:
    """Small batches gain nothing from threads, and lose much when the cores are shared."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
