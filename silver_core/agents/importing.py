"""From a saved Stable-Baselines3 model's tensors to a network. The tensors' shapes give the architecture."""

import re
from typing import Any

import torch
from torch import nn

from silver_core.agents.networks import ACTIVATIONS, CONVOLVED, Network, convolutions, linear, under
from silver_core.agents.sb3_files import SavedModel
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec

_SUPPORTED = "PPO, A2C, DQN and SAC with the default MlpPolicy or CnnPolicy can be imported."
_FOREIGN_TENSORS = {
    "lstm": "a recurrent policy (RecurrentPPO)",
    "quantile_net": "QR-DQN",
    "actor_target": "TD3 or DDPG",
    "extractors.": "dictionary observations (MultiInputPolicy)",
}


def _unsupported(what: str) -> SilverError:
    return SilverError(f"The model uses {what}, which is not supported. {_SUPPORTED}")


def _field(data: dict[str, Any], name: str) -> dict[str, Any]:
    return value if isinstance(value := data.get(name), dict) else {}


def algorithm(saved: SavedModel) -> str:
    names = " ".join(saved.tensors)
    for marker, what in _FOREIGN_TENSORS.items():
        if marker in names:
            raise _unsupported(what)
    if "maskable" in str(_field(saved.data, "policy_class").get("__module__")):
        raise _unsupported("action masks (MaskablePPO)")
    if "top_quantiles_to_drop_per_net" in saved.data or "cg_max_steps" in saved.data:
        raise _unsupported("TRPO" if "cg_max_steps" in saved.data else "TQC")
    if "q_net.q_net.0.weight" in saved.tensors:
        return "dqn"
    if "action_net.weight" in saved.tensors:
        return "ppo" if "clip_range" in saved.data else "a2c"
    if "actor.mu.weight" in saved.tensors:
        return "sac"
    raise _unsupported("state-dependent exploration (gSDE)" if saved.data.get("use_sde") else "an unknown algorithm")


def _activation(saved: SavedModel, algo: str) -> type[nn.Module]:
    named = _field(saved.data, "policy_kwargs").get("activation_fn")
    if named is None:
        return nn.Tanh if algo in ("ppo", "a2c") else nn.ReLU
    name = re.sub(r".*\.|'>", "", str(named)[:200])
    if name.lower() not in ACTIVATIONS:
        raise _unsupported(f"the activation {name}")
    return ACTIVATIONS[name.lower()]


def _dense(tensors: dict[str, torch.Tensor], activation: type[nn.Module]) -> list[nn.Module]:
    """The numbered Linear layers of a Sequential, each followed by the activation."""
    numbers = sorted({int(name.split(".")[0]) for name in tensors})
    return [layer for number in numbers for layer in (linear(**under(f"{number}.", tensors)), activation())]


def _encoder(saved: SavedModel, algo: str) -> list[nn.Module]:
    prefixes = {"dqn": ["q_net."], "sac": ["actor."]}.get(algo, ["pi_", ""])
    tensors = next(filter(None, (under(f"{prefix}features_extractor.", saved.tensors) for prefix in prefixes)), {})
    options = _field(saved.data, "policy_kwargs")
    named = re.sub(r".*\.|'>", "", str(options.get("features_extractor_class", "NatureCNN"))[:200])
    if named not in ("NatureCNN", "FlattenExtractor"):
        raise _unsupported(f"the custom feature extractor {named}")
    if not tensors:
        return []
    if options.get("normalize_images") is False or tensors["cnn.0.weight"].shape[1] != 4:
        raise _unsupported("frames other than a stack of four grey ones valued 0 to 255")
    if tensors["linear.0.weight"].shape[1] != CONVOLVED:
        raise _unsupported("frames other than 84×84")
    layers = nn.Sequential(*convolutions())
    layers.load_state_dict(under("cnn.", tensors))
    return [*layers, *_dense(under("linear.", tensors), nn.ReLU)]


def _parts(saved: SavedModel, algo: str) -> dict[str, list[nn.Module]]:
    tensors, activation = saved.tensors, _activation(saved, algo)

    def chain(*prefixes: str, last: str) -> list[nn.Module]:
        hidden = [layer for prefix in prefixes for layer in _dense(under(prefix, tensors), activation)]
        return [*hidden, linear(**under(last, tensors))]

    if algo == "dqn":
        return {"head": _dense(under("q_net.q_net.", tensors), activation)[:-1]}
    if algo == "sac":
        return {"head": chain("actor.latent_pi.", last="actor.mu."), "squash": [nn.Tanh()]}
    if _field(saved.data, "policy_kwargs").get("squash_output"):
        raise _unsupported("squashed outputs (squash_output)")
    # Versions before 1.8 could share layers between actor and critic.
    shared = "mlp_extractor.shared_net."
    return {
        "head": chain(shared, "mlp_extractor.policy_net.", last="action_net."),
        "value": chain(shared, "mlp_extractor.value_net.", last="value_net."),
    }


def _check_zoo_config(saved: SavedModel, spec: EnvSpec) -> None:
    config = {
        key: value[:500] if isinstance(value, str) else "a list" for key, value in (saved.zoo_config or {}).items()
    }
    wrapper = config.get("env_wrapper", "")
    if wrapper and not (spec.pixels and ("AtariWrapper" in wrapper or wrapper == "a list")):
        raise _unsupported(f"an environment wrapper (env_wrapper: {wrapper})")
    if not spec.pixels and config.get("frame_stack", "1") != "1":
        raise _unsupported("stacked vector observations (frame_stack)")
    normalised = re.sub(r"[\s'\"]", "", config.get("normalize", "false").lower())
    if saved.normalise is None and re.search("^true$|norm_obs[:=]true", normalised):
        raise SilverError("The agent was trained with VecNormalize, but vecnormalize.pkl is missing. Add it.")


def _check_fit(network: Network, saved: SavedModel, algo: str, spec: EnvSpec) -> None:
    dense = [layer for layer in network.head if isinstance(layer, nn.Linear)]
    takes = "frames" if len(network.encoder) else f"{dense[0].in_features} numbers"
    given = "frames" if spec.pixels else f"{len(spec.observation_names)} numbers"
    continuous = algo == "sac" or "log_std" in saved.tensors
    gives = f"{dense[-1].out_features} {'continuous' if continuous else 'discrete'} actions"
    needed = f"{len(spec.action_names)} {'continuous' if spec.continuous else 'discrete'} actions"
    if (takes, gives) != (given, needed):
        raise SilverError(
            f"The model takes {takes} and has {gives}, but {spec.id} gives {given} and has {needed}. "
            "Name the environment that it was trained on."
        )
    if saved.normalise is not None and f"{len(saved.normalise.mean)} numbers" != given:
        raise SilverError(f"The VecNormalize statistics do not fit {spec.id}. Give those saved with this model.")
    blank = torch.zeros(1, *((4, 84, 84) if spec.pixels else (len(spec.observation_names),)))
    if not all(tensor.isfinite().all() for tensor in (*network.tensors().values(), network(blank)[1])):
        raise SilverError("The model's weights hold NaN or infinity: its training diverged. Import another checkpoint.")


def to_network(saved: SavedModel, spec: EnvSpec) -> tuple[Network, str]:
    algo = algorithm(saved)
    _check_zoo_config(saved, spec)
    try:
        parts = _parts(saved, algo)
        if saved.normalise is not None:
            parts |= {name: [saved.normalise, *parts[name]] for name in ("head", "value") if name in parts}
        encoder = _encoder(saved, algo)
        network = Network(encoder=encoder, head=parts["head"]) if encoder else Network(**parts)
        _check_fit(network, saved, algo, spec)
    except (KeyError, TypeError, ValueError, IndexError, RuntimeError):
        raise _unsupported("layers of its own design") from None
    return network, algo
