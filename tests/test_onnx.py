"""Networks from any framework, through ONNX."""

import sys

import gymnasium as gym
import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper
from torch import nn

from silver_core import SilverError, load_agent
from silver_core.agents import episodes
from silver_core.agents.play import play
from silver_core.agents.policies import onnx_graphs
from silver_core.schema.settings import PlayProtocol
from tests.researchers_folder import project, silver  # noqa: F401

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("ignore")]


class Calling(nn.Module):
    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.Sequential(*layers)

    def forward(self, *inputs):
        return self.function(self.layers, *inputs)


def mlp(inputs, outputs):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, outputs, bias=False))


def exported(network, *inputs, batched=True, names=("observation",), output="logits"):
    """By torch's older exporter, which is the quicker."""
    axes = {name: {0: "batch"} for name in names} if batched else None
    options = {"input_names": list(names), "output_names": [output], "dynamic_axes": axes, "dynamo": False}
    torch.onnx.export(network.eval(), inputs, "agent.onnx", **options)


def imported(env, *options):
    silver("import", "agent.onnx", "--env", env, "--name", "mine", "--episodes", 1, *options)
    return load_agent("mine")


def test_torchs_default_export_with_its_weights_beside_it(project):  # noqa: F811
    network = mlp(6, 3).eval()
    torch.onnx.export(network, (torch.zeros(1, 6),), "agent.onnx", output_names=["logits"], verbose=False)
    weights = (project / "agent.onnx.data").rename(project / "elsewhere")
    with pytest.raises(SilverError, match=r"agent\.onnx\.data.*not beside it"):
        imported("Acrobot")
    weights.rename(project / "agent.onnx.data")
    imported("Acrobot")
    (project / "agent.onnx.data").unlink()
    agent = load_agent("mine")
    rows = episodes.sample_states(agent.card.env).observations
    np.testing.assert_allclose(agent.observe(rows).outputs, network(torch.from_numpy(rows)).detach(), atol=1e-5)
    assert agent.card.outputs == "logits"


@pytest.mark.parametrize("form", ["index", "no batch", "batch of 3", "double", "masked by infinity"])
def test_the_same_network_in_other_forms_takes_the_same_actions(form):
    network = mlp(6, 3)
    forbidden = torch.tensor([form == "masked by infinity", False, False])
    function, example = {
        "index": (lambda layers, x: layers(x).argmax(dim=1), torch.zeros(1, 6)),
        "no batch": (lambda layers, x: layers(x), torch.zeros(6)),
        "batch of 3": (lambda layers, x: layers(x), torch.zeros(3, 6)),
        "double": (lambda layers, x: layers(x.float()), torch.zeros(1, 6, dtype=torch.float64)),
        "masked by infinity": (lambda layers, x: layers(x).masked_fill(forbidden, -torch.inf), torch.zeros(1, 6)),
    }[form]
    exported(Calling(function, network), example, batched="batch" not in form)
    rows = np.random.default_rng(0).normal(size=(100, 6)).astype(np.float32)
    outputs = imported("Acrobot").observe(rows).outputs
    expected = network(torch.from_numpy(rows)).masked_fill(forbidden, -torch.inf).argmax(dim=1).numpy()
    assert (outputs.argmax(axis=1) == expected).all() and len(set(expected)) > 1 and np.isfinite(outputs).all()


def test_controls_are_clipped_to_the_bounds():
    exported(Calling(lambda layers, x: 30 * layers(x), network := mlp(3, 1)), torch.zeros(1, 3))
    played = play(imported("Pendulum"), [0], PlayProtocol())
    expected = (30 * network(torch.from_numpy(played.features))).clamp(-2, 2).detach()
    np.testing.assert_allclose(played.executed, expected, atol=1e-4)
    assert np.abs(played.executed).max() == 2


def test_a_category_is_given_one_hot_or_as_its_index_as_the_input_asks():
    table = nn.Embedding(500, 6)
    for name, network, example in [
        ("index", table, torch.zeros(1, dtype=torch.long)),
        ("one-hot", Calling(lambda layers, x: x @ layers[0].weight, table), torch.zeros(1, 500)),
    ]:
        exported(network, example)
        silver("import", "agent.onnx", "--env", "Taxi", "--name", name, "--episodes", 1)
        row = np.array([list(gym.make("Taxi-v4").unwrapped.decode(328))], np.float32)
        np.testing.assert_allclose(load_agent(name).observe(row).outputs[0], table.weight[328].detach())


def test_inputs_named_as_a_dictionarys_keys_and_a_mask():
    def seek(layers, place, goal, mask):
        return torch.where(mask, -(place + torch.tensor([-1.0, 0, 1]) - goal[:, None]).abs(), -torch.inf)

    inputs = torch.zeros(1, 1), torch.zeros(1, dtype=torch.long), torch.ones(1, 3, dtype=torch.bool)
    exported(Calling(seek), *inputs, names=("place", "goal", "action_mask"))
    agent = imported("myenv:Robot-v0", "--env-arg=sees=dict", "--env-arg=strict=True")
    played = play(agent, range(8), PlayProtocol())
    assert agent.card.env.setup.masks and not played.rewards[played.offsets[1:] - 1].any() and played.rewards.any()


def test_an_atari_network_gets_features_from_its_last_hidden_layer(monkeypatch):
    monkeypatch.setattr("silver_core.agents.importing.wide_features.ALIGNMENT_EPISODES", 1)
    torch.manual_seed(0)
    layers = nn.Conv2d(4, 4, 8, 8), nn.ReLU(), nn.Flatten(), nn.Linear(400, 40), nn.ReLU(), nn.Linear(40, 9)
    network = Calling(lambda layers, x: layers(x / 255), *layers)
    exported(network, torch.zeros(1, 4, 84, 84), output="values")
    agent = imported("MsPacman")
    frames = episodes.sample_states(agent.card.env).observations
    features, outputs = agent.observe(frames)
    np.testing.assert_allclose(outputs, network(torch.from_numpy(frames)).detach(), atol=1e-5)
    assert features.shape == (24, 16) and np.ptp(features[:, 0]) and "40 features were reduced" in agent.card.notes[0]
    assert (agent.card.outputs, agent.card.reads) == ("values", "pixels") and agent.card.bottleneck_agreement > 0.99


def graph(*nodes, tensors=(), inputs=("x",)):
    slots = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 4]) for name in inputs]
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    made = helper.make_graph(nodes, "policy", slots, [output], tensors)
    return helper.make_model(made, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()


def outside(location):
    tensor = TensorProto(name="w", dims=[4, 2], data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value=location)
    return graph(helper.make_node("MatMul", ["x", "w"], ["y"]), tensors=[tensor])


def vast():
    shape = onnx.numpy_helper.from_array(np.array([100_000, 1_000]), "shape")
    nodes = helper.make_node("ConstantOfShape", ["shape"], ["big"]), helper.make_node("ReduceSum", ["big"], ["y"])
    return graph(*nodes, tensors=[shape])


@pytest.mark.parametrize(
    "content, env, message",
    [
        (b"", "CartPole", "not a whole ONNX model"),
        (b"\x08\x08 anything else", "CartPole", "not a whole ONNX model"),
        (graph(helper.make_node("Relu", ["x"], ["y"])).replace(b"x", b"\xff"), "CartPole", "not a whole ONNX model"),
        (graph(helper.make_node("RandomUniformLike", ["x"], ["y"])), "CartPole", "draws random numbers"),
        (graph(helper.make_node("Scan", ["x"], ["y"])), "CartPole", "loops"),
        (graph(helper.make_node("PyOp", ["x"], ["y"], domain="mine")), "CartPole", "custom operator PyOp"),
        (
            graph(
                helper.make_node("Add", ["x", "h"], ["sum"]),
                helper.make_node("MatMul", ["sum", "w"], ["y"]),
                tensors=[onnx.numpy_helper.from_array(np.eye(4, 2, dtype=np.float32), "w")],
                inputs="xh",
            ),
            "CartPole",
            "nothing for the model's input 'h'",
        ),
        (graph(helper.make_node("Relu", ["x"], ["y"])), "Acrobot", r"shape \[1, 4\], but Acrobot gives \[6\]"),
        (graph(helper.make_node("Relu", ["x"], ["y"])), "CartPole", "or 2 scores"),
        (outside("../home/trusted.json"), "CartPole", "not beside it"),
        (vast(), "CartPole", "ONNX model failed"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_an_unfit_model_is_refused_by_name(project, content, env, message):  # noqa: F811
    (project / "agent.onnx").write_bytes(content)
    with pytest.raises(SilverError, match=message):
        imported(env)


def test_a_stored_model_may_point_to_no_other_file():
    with pytest.raises(SilverError, match="points to other files"):
        onnx_graphs.session(outside("myenv.py"))


def test_a_missing_library_is_named_with_its_install_command(project, monkeypatch):  # noqa: F811
    (project / "agent.onnx").write_bytes(b"")
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(SilverError, match="pip install onnx onnxruntime"):
        imported("CartPole")
