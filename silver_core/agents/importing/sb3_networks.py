"""From a saved Stable-Baselines3 model's tensors to layers. The tensors' shapes give the architecture."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import nn

from silver_core.agents.importing.sb3_files import SavedModel
from silver_core.agents.networks import (
    ACTIVATIONS,
    Between,
    Clamp,
    Exponential,
    Leaky,
    Lstm,
    Normalise,
    RaisedToPower,
    convolution,
    linear,
)
from silver_core.errors import SilverError
from silver_core.schema.cards import Outputs

Parts = dict[str, list[nn.Module]]
UNCLIPPED = 1e30
_SDE_EPSILON = 1e-6
_SAC_LOG_STD = (-20, 2)
_TORCH_CLASS = r"<class 'torch\.nn\.modules\.\w+\.(\w+)'>"


def cannot_rebuild(what: str) -> SilverError:
    return SilverError(
        f"The model uses {what}, which cannot be rebuilt exactly without running its code. Export it to ONNX, or "
        "give a function that calls its predict() as MODULE:FUNCTION; docs/agents.md shows both."
    )


def _activation(stated: str) -> Callable[[], nn.Module]:
    """From the text of a class of torch's, or of a `functools.partial` of one."""
    found = re.fullmatch(rf"{_TORCH_CLASS}|functools\.partial\({_TORCH_CLASS}(.*)\)", stated)
    if found is None:
        own = re.search(r"<(?:class '|function )([\w.<>]+)", stated)
        raise cannot_rebuild(f"an activation of its own ({own[1] if own else stated})")
    name, arguments = found[1] or found[2], re.sub(r", inplace=(True|False)", "", found[3] or "")
    slope = re.fullmatch(r", (?:negative_slope=)?(-?\d+(\.\d+)?(e-?\d+)?)", arguments)
    if name == "LeakyReLU" and slope:
        return lambda: Leaky(float(slope[1]))
    if arguments or name.lower() not in ACTIVATIONS:
        raise cannot_rebuild(f"the activation {name}({arguments.removeprefix(', ')})")
    return ACTIVATIONS[name.lower()]


class _Layers:
    """A model's tensors, read by their prefixes."""

    def __init__(self, saved: SavedModel, default_activation: type[nn.Module]) -> None:
        self.saved = saved
        self.options = saved.field("policy_kwargs")
        stated = self.options.get("activation_fn")
        self.activation = default_activation if stated is None else _activation(str(stated)[:300])

    def under(self, prefix: str) -> dict[str, np.ndarray]:
        tensors = self.saved.tensors
        return {name.removeprefix(prefix): tensors[name] for name in tensors if name.startswith(prefix)}

    def dense(self, prefix: str) -> nn.Linear:
        tensors = self.under(prefix)
        if set(tensors) - {"bias"} != {"weight"} or tensors["weight"].ndim != 2:
            raise ValueError("not a dense layer")
        return linear(tensors["weight"], tensors.get("bias", np.zeros(len(tensors["weight"]))))

    def _renormalisation(self, tensors: dict[str, np.ndarray]) -> list[nn.Module]:
        """CrossQ's batch renormalisation, which outside training is a shift and a scale."""
        spread = np.sqrt(tensors["ra_var"] + float(self.options.get("batch_norm_eps", 0.001)))
        if len(spread) > 4_096:
            raise ValueError("too wide")
        return [Normalise(tensors["ra_mean"], spread, UNCLIPPED), linear(np.diag(tensors["scale"]), tensors["bias"])]

    def hidden(self, prefix: str) -> list[nn.Module]:
        """The numbered layers of a Sequential, with the activation after each dense one."""
        layers: list[nn.Module] = []
        for number in sorted({int(name.split(".")[0]) for name in self.under(prefix)}):
            if "ra_mean" in (tensors := self.under(f"{prefix}{number}.")):
                layers += self._renormalisation(tensors)
            else:
                layers += [self.dense(f"{prefix}{number}."), self.activation()]
        return layers

    def whole(self, prefix: str) -> list[nn.Module]:
        """A Sequential whose last layer gives the outputs."""
        return self.hidden(prefix)[:-1]

    def lstm(self, prefix: str) -> list[nn.Module]:
        """The layers of a torch.nn.LSTM that reads in one direction, with no projection."""
        tensors, layers = self.under(prefix), list[nn.Module]()
        while f"weight_ih_l{len(layers)}" in tensors:
            own = [f"{side}_l{len(layers)}" for side in ("ih", "hh")]
            weight = np.hstack([tensors.pop(f"weight_{name}") for name in own])
            layers.append(Lstm(weight, sum(tensors.pop(f"bias_{name}", np.zeros(len(weight))) for name in own)))
        if tensors or not layers:
            raise ValueError("not a plain LSTM")
        return layers

    def spread(self, name: str, means: nn.Linear) -> list[nn.Module]:
        """Layers from what `means` reads to the controls' standard deviations. None if the model gives none."""
        if self.under(f"{name}."):
            return [self.dense(f"{name}."), Between(_SAC_LOG_STD), Exponential()]
        log_std = self.saved.tensors.get(name)
        if log_std is None or any("sde_features_extractor" in each for each in self.saved.tensors):
            return []
        if log_std.ndim == 1:
            return [linear(np.zeros((len(log_std), means.in_features)), log_std), Exponential()]
        # gSDE weights each latent feature by noise of its own, so their variances add up.
        std = np.exp(log_std)
        if self.options.get("use_expln"):
            std = np.where(log_std > 0, np.log1p(log_std.clip(0) + _SDE_EPSILON) + 1, std)
        variances = np.broadcast_to(std**2, (means.in_features, means.out_features)).T.copy()
        return [RaisedToPower(2), linear(variances, np.full(len(variances), _SDE_EPSILON)), RaisedToPower(0.5)]


def _squash(wanted: object) -> list[nn.Module]:
    return [nn.Tanh()] if wanted else []


def _actor_critic(layers: _Layers) -> Parts:
    def chain(own: str, last: str) -> list[nn.Module]:
        # Versions before 1.8 could share layers between actor and critic.
        return [
            *layers.hidden("mlp_extractor.shared_net."),
            *layers.hidden(f"mlp_extractor.{own}."),
            layers.dense(last),
        ]

    return {
        "head": chain("policy_net", "action_net."),
        "value": chain("value_net", "value_net."),
        "squash": _squash(layers.options.get("squash_output")),
        "spread": layers.spread("log_std", layers.dense("action_net.")),
    }


def _recurrent(layers: _Layers) -> Parts:
    """The features are the last hidden layer. The critic, which may have an LSTM of its own, is left out."""
    parts = _actor_critic(layers)
    *hidden, last = parts.pop("head")
    return parts | {"memory": [*layers.lstm("lstm_actor."), *hidden], "head": [last], "value": []}


def _quantiles(layers: _Layers) -> Parts:
    """An action's value is the mean of its quantiles, which is folded into the last layer."""
    *hidden, last = layers.whole("quantile_net.quantile_net.")
    count = int(layers.options.get("n_quantiles", 200))
    weight, bias = (tensor.double().unflatten(0, (count, -1)).mean(dim=0) for tensor in last.state_dict().values())
    return {"head": [*hidden, linear(weight, bias)]}


def _soft_actor(layers: _Layers) -> Parts:
    head = layers.hidden("actor.latent_pi.")
    if "actor.mu.0.weight" in layers.saved.tensors:  # gSDE limits the mean
        head += [means := layers.dense("actor.mu.0."), Clamp(float(layers.options.get("clip_mean", 2.0)))]
    else:
        head.append(means := layers.dense("actor.mu."))
    return {"head": head, "squash": _squash(True), "spread": layers.spread("actor.log_std", means)}


def _random_search(layers: _Layers) -> Parts:
    if "action_net.weight" in layers.saved.tensors:  # an older linear policy, which is bare unless it squashes
        return {"head": [layers.dense("action_net.")]}
    is_linear = "ARSLinearPolicy" in str(layers.saved.field("policy_class").get("__init__"))
    return {"head": layers.whole("action_net."), "squash": _squash(layers.options.get("squash_output", not is_linear))}


def _on_policy_name(saved: SavedModel) -> str:
    return "trpo" if "cg_max_steps" in saved.data else "ppo" if "clip_range" in saved.data else "a2c"


def _twin_name(saved: SavedModel) -> str:
    return "ddpg" if saved.data.get("policy_delay") == 1 and not saved.data.get("target_noise_clip") else "td3"


@dataclass(frozen=True)
class PolicyFamily:
    """The policy classes of one module."""

    name: str | Callable[[SavedModel], str]
    parts: Callable[[_Layers], Parts]
    extractors: tuple[str, ...]
    """The prefixes under which the acting network's feature extractor may lie, the likeliest first."""
    outputs: Outputs = "controls"
    """What it gives when actions are discrete."""
    activation: type[nn.Module] = nn.ReLU
    masks: bool = False

    def algorithm(self, saved: SavedModel) -> str:
        return self.name if isinstance(self.name, str) else self.name(saved)


_ON_POLICY = PolicyFamily(_on_policy_name, _actor_critic, ("pi_", ""), "logits", nn.Tanh)
_FAMILIES = {
    "stable_baselines3.common.policies": _ON_POLICY,
    "stable_baselines3.ppo.policies": _ON_POLICY,
    "stable_baselines3.dqn.policies": PolicyFamily(
        "dqn", lambda x: {"head": x.whole("q_net.q_net.")}, ("q_net.",), "values"
    ),
    "stable_baselines3.sac.policies": PolicyFamily("sac", _soft_actor, ("actor.",)),
    "stable_baselines3.td3.policies": PolicyFamily(
        _twin_name, lambda x: {"head": x.whole("actor.mu."), "squash": _squash(True)}, ("actor.",)
    ),
    "sb3_contrib.ars.policies": PolicyFamily("ars", _random_search, ("",), "scores"),
    "sb3_contrib.common.maskable.policies": PolicyFamily(
        "maskable ppo", _actor_critic, ("pi_", ""), "logits", nn.Tanh, True
    ),
    "sb3_contrib.common.recurrent.policies": PolicyFamily("recurrent ppo", _recurrent, ("pi_", ""), "logits", nn.Tanh),
    "sb3_contrib.crossq.policies": PolicyFamily("crossq", _soft_actor, ("actor.",)),
    "sb3_contrib.qrdqn.policies": PolicyFamily("qr-dqn", _quantiles, ("quantile_net.",), "values"),
    "sb3_contrib.tqc.policies": PolicyFamily("tqc", _soft_actor, ("actor.",)),
}


def family_of(saved: SavedModel) -> PolicyFamily:
    """A subclass can change anything in its code, and leaves no trace of that in the file. So it is refused."""
    stated = saved.field("policy_class")
    module = str(stated.get("__module__"))[:100]
    if module not in _FAMILIES:
        own = re.search(r"<function ([\w.<>]+)\.\w+ at", " ".join(str(value)[:200] for value in stated.values()))
        raise cannot_rebuild(
            f"a policy class of its own ({own[1].rpartition('.')[2] + ' in ' if own else 'in '}{module})"
        )
    return _FAMILIES[module]


def _encoder(layers: _Layers, family: PolicyFamily) -> list[nn.Module]:
    stated = str(layers.options.get("features_extractor_class", "stable_baselines3.common.torch_layers."))[:200]
    if "stable_baselines3.common.torch_layers." not in stated:
        name = re.sub(r".*\.|'>", "", stated)
        raise cannot_rebuild(f"the custom feature extractor {name}")
    prefix = next((p for p in (f"{each}features_extractor." for each in family.extractors) if layers.under(p)), None)
    if prefix is None:
        return []
    tensors = layers.under(prefix)
    if "cnn.0.weight" not in tensors:
        raise cannot_rebuild("convolutions on a part of a dictionary observation")
    encoder: list[nn.Module] = []
    for number, stride in ((0, 4), (2, 2), (4, 1)):  # NatureCNN
        encoder += [convolution(tensors[f"cnn.{number}.weight"], tensors[f"cnn.{number}.bias"], stride), nn.ReLU()]
    return [*encoder, nn.Flatten(), layers.dense(f"{prefix}linear.0."), nn.ReLU()]


def parts_of(saved: SavedModel, family: PolicyFamily) -> Parts:
    """The model's own layers, from what it is given to what it gives."""
    layers = _Layers(saved, family.activation)
    try:
        encoder = _encoder(layers, family)
        parts = family.parts(layers)
    except (KeyError, TypeError, ValueError, IndexError, RuntimeError, OverflowError):
        raise cannot_rebuild("layers of its own design") from None
    if not parts["head"]:
        raise cannot_rebuild("layers of its own design")
    return parts | {"encoder": encoder, "value": []} if encoder else parts
