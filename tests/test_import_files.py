"""Models as people really keep them, and files that are damaged or hostile."""

import base64
import io
import json
import pickle
import struct
import tracemalloc
import zipfile
from collections import OrderedDict
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
import yaml
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from silver_core import SilverError
from silver_core.agents.importing import Request, read_agent
from silver_core.agents.importing.import_agent import import_agent
from silver_core.agents.importing.pickles import read_state_dict
from silver_core.agents.importing.statistics import read_statistics

STATES = np.random.default_rng(0).normal(0, 0.05, (200, 4)).astype(np.float32)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The contents of what the layouts below are made of, and the logits that each model should give."""
    folder = tmp_path_factory.mktemp("saved")
    env = VecNormalize(DummyVecEnv([lambda: gym.make("CartPole-v1")]))
    models = {
        "normalised": PPO("MlpPolicy", env, n_steps=64, seed=0).learn(128),
        "plain": PPO("MlpPolicy", "CartPole-v1", n_steps=64, seed=1).learn(64),
        "dqn": DQN("MlpPolicy", "CartPole-v1", seed=0).learn(8),
    }
    for name, model in models.items():
        model.save(folder / f"{name}.zip")
    env.save(folder / "statistics.pkl")
    VecNormalize(DummyVecEnv([lambda: gym.make("CartPole-v1")])).save(folder / "other.pkl")
    contents = {path.stem: path.read_bytes() for path in folder.iterdir()}
    with zipfile.ZipFile(folder / "normalised.zip") as archive:
        contents |= {name: archive.read(name) for name in archive.namelist()}
    contents["config"] = yaml.dump(OrderedDict(normalize=True, policy="MlpPolicy")).encode()
    contents["args"] = yaml.dump(OrderedDict(env="CartPole-v1", env_kwargs=None)).encode()
    contents["metrics"] = zipped({"evaluations.npz": b""})

    def logits(model, states):
        return model.policy.action_net(model.policy.mlp_extractor.policy_net(torch.from_numpy(states))).detach().numpy()

    return contents | {
        "logits normalised": logits(models["normalised"], env.normalize_obs(STATES)),
        "logits plain": logits(models["plain"], STATES),
    }


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def laid_out(folder, files, layout):
    for name, content in layout.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[content] if isinstance(content, str) else content)
    return folder


def read(path, **options):
    return read_agent(Request(path, "CartPole-v1", "mine", **options))


ZOO = {"CartPole-v1/vecnormalize.pkl": "statistics", "CartPole-v1/config.yml": "config", "CartPole-v1/args.yml": "args"}
UNZIPPED = {"model/data": "data", "model/policy.pth": "policy.pth"}
CHECKPOINTS = {
    "rl_model_128_steps.zip": "normalised",
    "rl_model_vecnormalize_128_steps.pkl": "statistics",
    "rl_model_256_steps.zip": "plain",
    "rl_model_vecnormalize_256_steps.pkl": "other",
}
HUGGING_FACE = UNZIPPED | {"model.zip": "normalised", "train_eval_metrics.zip": "metrics", "config.yml": "config"}
HUGGING_FACE |= {"args.yml": "args", "env_kwargs.yml": b"{}\n", "vec_normalize.pkl": "statistics"}
NEIGHBOURS = {"cart_ppo.zip": "normalised", "vec_normalize_ppo_cart.pkl": "statistics", "plain_ppo.zip": "plain"}
NEIGHBOURS |= {"vec_normalize_a2c_acrobot.pkl": "other"}


@pytest.mark.parametrize(
    "layout, given, expected",
    [
        (ZOO | {"CartPole-v1.zip": "normalised", "best_model.zip": "plain"}, ".", "normalised"),
        (ZOO | {"CartPole-v1.zip": "normalised"}, "CartPole-v1.zip", "normalised"),
        (ZOO | {"CartPole-v1.zip": "plain", "best_model.zip": "normalised"}, "best_model.zip", "normalised"),
        ({"ppo.zip": "normalised", "vec_normalize.pkl": "statistics"}, "ppo.zip", "normalised"),
        ({"PPO.ZIP": "normalised", "VecNormalize.PKL": "statistics"}, ".", "normalised"),
        (CHECKPOINTS, "rl_model_128_steps.zip", "normalised"),
        (CHECKPOINTS | {"final.zip": "normalised"}, ".", "normalised"),
        (UNZIPPED | {"vecnormalize.pkl": "statistics"}, "model", "normalised"),
        (UNZIPPED | {"model/vecnormalize.pkl": "statistics"}, ".", "normalised"),
        (HUGGING_FACE, ".", "normalised"),
        (HUGGING_FACE, "model.zip", "normalised"),
        (NEIGHBOURS, "cart_ppo.zip", "normalised"),
        (NEIGHBOURS, "plain_ppo.zip", "plain"),
    ],
)
def test_a_model_is_the_same_agent_however_it_is_kept(files, tmp_path, layout, given, expected):
    folder = laid_out(tmp_path / "agent", files, layout)
    sources = [folder / given]
    if given == ".":
        members = {f"agent/{name}": (folder / name).read_bytes() for name in layout}
        litter = {f"__MACOSX/{Path(name).parent}/._{Path(name).name}": b"\0\5\26\7" for name in members}
        sources.append(laid_out(tmp_path, files, {"Finder.zip": zipped(members | litter)}) / "Finder.zip")
    for source in sources:
        agent = read(source)
        np.testing.assert_allclose(agent.observe(STATES).outputs, files[f"logits {expected}"], atol=1e-6)
        assert any("normalised by" in note for note in agent.card.notes) == (expected == "normalised")


@pytest.mark.parametrize(
    "layout, given, message",
    [
        ({"lone.zip": "normalised"}, "lone.zip", "vecnormalize.pkl is missing.*--statistics"),
        ({"m.zip": "dqn", "config.yml": "config"}, ".", "vecnormalize.pkl is missing"),
        (CHECKPOINTS | {"rl_model_64_steps.zip": "normalised"}, "rl_model_64_steps.zip", "is missing"),
        (NEIGHBOURS | {"third.zip": "normalised"}, "third.zip", "not clear which statistics"),
        ({"a.zip": "dqn", "b.zip": "normalised", "vecnormalize.pkl": "statistics"}, "a.zip", "not clear which"),
        (NEIGHBOURS, ".", r"several models \(cart_ppo.zip, plain_ppo.zip\)"),
        ({"m.zip": b"version https://git-lfs.github.com/spec/v1\n"}, ".", "git lfs pull"),
        ({"m.zip": "metrics"}, "m.zip", "no Stable-Baselines3 model"),
        ({"m.zip": b"PK\3\4 cut short"}, "m.zip", "not a whole zip"),
        ({"m.pt": "policy.pth"}, "m.pt", "ONNX"),
        ({}, "absent.zip", "no file"),
        ({"m.zip": "plain", "m/config.yml": b"env_wrapper: os.system"}, "m.zip", "silver trust os:system"),
        ({"m.zip": "plain", "m/config.yml": b"env_kwargs: {kind: a.b.C}"}, "m.zip", "silver trust a.b.C"),
        ({"m.zip": "plain", "m/config.yml": b"env_kwargs: dict(x=exit())"}, "m.zip", "plain values"),
        ({"m.zip": "plain", "m/config.yml": b"vec_env_wrapper: my.VecNoise"}, "m.zip", "my:VecNoise"),
        ({"m.zip": "plain", "m/config.yml": b"frame_stack: 1000000000"}, "m.zip", "from 1 to 64"),
    ],
)
def test_what_is_missing_or_unclear_is_said_and_leaves_nothing(workspace, files, tmp_path, layout, given, message):
    source = laid_out(tmp_path / "agent", files, layout) / given
    with pytest.raises(SilverError, match=message):
        import_agent(workspace, Request(source, "CartPole-v1", "mine"))
    assert not workspace.root.exists()


def test_the_researchers_word_settles_the_statistics(files, tmp_path):
    folder = laid_out(tmp_path, files, {"a/lone.zip": "normalised", "b/kept.pkl": "statistics", "c/dqn.zip": "dqn"})
    given = read(folder / "a/lone.zip", statistics=folder / "b/kept.pkl")
    np.testing.assert_allclose(given.observe(STATES).outputs, files["logits normalised"], atol=1e-6)
    assert "normalise" not in read(folder / "a/lone.zip", unnormalised=True).card.architecture["head"]
    assert "does not say whether it was trained with VecNormalize" in read(folder / "c/dqn.zip").card.notes[0]


@pytest.mark.parametrize("zip_format", [True, False])
def test_tensors_read_as_torch_reads_them(zip_format):
    shared = torch.randn(6, 5)
    tensors = OrderedDict(view=shared[1:, ::2].T, shared=shared, half=shared.half(), count=torch.tensor(3))
    torch.save(tensors, buffer := io.BytesIO(), _use_new_zipfile_serialization=zip_format)
    arrays = read_state_dict(buffer.getvalue())
    assert {name: array.tolist() for name, array in arrays.items()} == {k: v.tolist() for k, v in tensors.items()}


def test_no_code_in_a_file_is_run(files, tmp_path):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    data = json.loads(files["data"])
    data["policy_class"][":serialized:"] = base64.b64encode(pickle.dumps(Payload())).decode()
    torch.save({"weight": Payload()}, weights := io.BytesIO())
    layout = {
        "data.zip": zipped({"data": json.dumps(data), "policy.pth": files["policy.pth"]}),
        "data/config.yml": f"seed: !!python/object/apply:os.mkdir ['{tmp_path / 'ran'}']".encode(),
        "weights.zip": zipped({"data": files["data"], "policy.pth": weights.getvalue()}),
        "payload.pkl": pickle.dumps(Payload()),
    }
    laid_out(tmp_path, files, layout)
    assert read(tmp_path / "data.zip", unnormalised=True).card.algo == "ppo"
    with pytest.raises(SilverError, match="more than plain tensors"):
        read(tmp_path / "weights.zip")
    with pytest.raises(SilverError, match="VecNormalize"):
        read_statistics(tmp_path / "payload.pkl")
    assert not (tmp_path / "ran").exists()


def _stretched():
    torch.save({"weight": torch.zeros(1).expand(50_000_000)}, buffer := io.BytesIO())
    return buffer.getvalue()


CLAIM = struct.pack("<Q", 300_000_000)
PICKLES = {
    "bytearray": b"\x80\x05\x96" + CLAIM + b".",
    "bytes": b"\x80\x05\x8e" + CLAIM + b".",
    "text": b"\x80\x05\x8d" + CLAIM + b".",
    "frame": b"\x80\x05\x95" + CLAIM + b".",
    "memo": b"\x80\x02Nr" + CLAIM[:4] + b".",
    "call": b"\x80\x02cbuiltins\nbytearray\nJ" + CLAIM[:4] + b"\x85R.",
    "classes": b"ca\nb\n" * 1_000_000,
    "doubling key": b"\x80\x02})q\x00" + b"h\x00\x86q\x00" * 100 + b"Ns.",
}
ALIASES = (
    "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)) + "env_kwargs: {a: *a40}"
)
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40))
CLAIMS = {
    **{
        f"statistics: {name}": lambda content=content: {"vecnormalize.pkl": content}
        for name, content in PICKLES.items()
    },
    **{
        f"weights: {name}": lambda content=content: {"model/policy.pth": zipped({"a/data.pkl": content[:200]})}
        for name, content in PICKLES.items()
    },
    "weights: a stretched view": lambda: {"model/policy.pth": _stretched()},
    "weights: a zip of zeros": lambda: {"model/policy.pth": zipped({"a/data/0": bytes(50_000_000)})},
    "data: many values": lambda: {"model/data": b"[" + b"[]," * 2_000_000 + b"[]]"},
    "config: aliases": lambda: {"config.yml": ALIASES.encode()},
    "config: merges": lambda: {"config.yml": MERGES.encode()},
    "a zip of zeros": lambda: {"other.zip": zipped({"data": bytes(50_000_000), "policy.pth": b""})},
}


@pytest.mark.parametrize("case", CLAIMS)
def test_no_size_that_a_file_claims_is_allocated(files, tmp_path, case):
    laid_out(tmp_path, files, UNZIPPED | {"vecnormalize.pkl": "statistics"} | CLAIMS[case]())
    tracemalloc.start()
    try:
        with pytest.raises(SilverError):
            read(tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


@given(
    st.sampled_from(["model/data", "model/policy.pth", "vecnormalize.pkl", "config.yml", "model.zip"]),
    st.integers(0, 10**6),
    st.binary(min_size=1, max_size=8),
)
def test_any_damage_gives_a_working_agent_or_a_message(files, tmp_path_factory, part, place, junk):
    layout = {"model.zip": "normalised"} if part == "model.zip" else UNZIPPED
    layout = layout | {"vecnormalize.pkl": "statistics", "config.yml": "config"}
    content = files[layout[part]]
    start = place % len(content)
    layout[part] = content[:start] + junk + content[start + len(junk) :]
    try:
        agent = read(laid_out(tmp_path_factory.mktemp("damaged"), files, layout))
    except SilverError as error:
        assert str(error).endswith(".")
    else:
        assert np.isfinite(agent.observe(np.zeros((1, 4), np.float32)).outputs).all()
