"""A training's whole state in one safetensors file. The replay buffer is too large to keep, and is refilled."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

from silver_core.agents.networks import under
from silver_core.files.atomic import staged_file
from silver_core.files.versions import damaged
from silver_core.schema.cards import TrainingStatus

_MOMENTS = ("mean", "var", "count")


def _optimisers(model: Any) -> list[torch.optim.Optimizer]:
    if hasattr(model, "log_ent_coef"):
        return [model.actor.optimizer, model.critic.optimizer, model.ent_coef_optimizer]
    return [model.policy.optimizer]


def _statistics(model: BaseAlgorithm) -> dict[str, Any]:
    env = model.get_vec_normalize_env()
    return {"observations": env.obs_rms, "returns": env.ret_rms} if env else {}


def save_checkpoint(model: BaseAlgorithm, status: TrainingStatus, path: Path) -> None:
    tensors = {f"policy.{name}": tensor for name, tensor in model.policy.state_dict().items()}
    for index, optimiser in enumerate(_optimisers(model)):
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{index}.{parameter}.{name}": tensor for name, tensor in state.items()}
    for name, running in _statistics(model).items():
        tensors |= {f"{name}.{key}": torch.tensor(getattr(running, key), dtype=torch.float64) for key in _MOMENTS}
    if hasattr(model, "log_ent_coef"):
        tensors["entropy"] = model.log_ent_coef
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    with staged_file(path) as scratch:
        save_file(copies, scratch, metadata={"status": status.model_dump_json()})


def checkpoint_status(path: Path) -> TrainingStatus:
    try:
        with safe_open(path, "pt") as file:
            return TrainingStatus.from_stored(file.metadata()["status"], path)
    except (SafetensorError, KeyError, TypeError, ValueError):
        raise damaged(path, "it is not a training checkpoint") from None


def restore_checkpoint(model: BaseAlgorithm, steps: int, path: Path) -> None:
    tensors = load_file(path)
    model.policy.load_state_dict(under("policy.", tensors))
    for index, optimiser in enumerate(_optimisers(model)):
        for number, parameter in enumerate(optimiser.param_groups[0]["params"]):
            # A fused optimiser needs its moments laid out in memory like the parameter.
            optimiser.state[parameter] = {
                name: tensor.to(parameter.device) if name == "step" else torch.empty_like(parameter).copy_(tensor)
                for name, tensor in under(f"optimiser.{index}.{number}.", tensors).items()
            }
    for name, running in _statistics(model).items():
        for key in _MOMENTS:
            setattr(running, key, tensors[f"{name}.{key}"].numpy())
    if hasattr(model, "log_ent_coef"):
        model.log_ent_coef.data.copy_(tensors["entropy"])
    model.num_timesteps = steps
    if isinstance(model, OffPolicyAlgorithm):
        model.learning_starts += steps
