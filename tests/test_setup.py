import sys

import pytest
from packaging.requirements import Requirement

from scripts.check_wheels import requirements
from scripts.install_torch import attempts
from silver_core import SilverError
from silver_core.agents import environments


def test_linux_without_a_gpu_is_never_given_the_cuda_build():
    assert {arguments[0] for arguments in attempts("torch==2.13.0", "linux", has_gpu=False)} == {"torch==2.13.0+cpu"}


@pytest.mark.parametrize("platform, has_gpu", [("linux", True), ("darwin", False), ("win32", False)])
def test_other_machines_get_the_ordinary_build(platform, has_gpu):
    assert attempts("torch==2.13.0", platform, has_gpu) == [["torch==2.13.0"]]


@pytest.mark.parametrize(
    "machine, python, left_out",
    [("x86_64", "3.13", set()), ("x86_64", "3.14", {"box2d"}), ("aarch64", "3.11", {"box2d", "glmm"})],
)
def test_linux_lacks_only_the_packages_that_have_no_wheel_for_it(machine, python, left_out):
    system = {"sys_platform": "linux", "platform_machine": machine, "python_version": python}
    for lines in requirements().values():
        listed = [Requirement(line.partition("  #")[0]) for line in lines]
        installed = {each.name for each in listed if not each.marker or each.marker.evaluate(system)}
        assert {each.name for each in listed} - installed == left_out


def test_an_environment_that_needs_box2d_says_how_to_get_it(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("gymnasium.envs.box2d")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "Box2D", None)
    with pytest.raises(SilverError, match=r"LunarLander-v3 needs Box2D.*pip install box2d-py"):
        environments.resolve("LunarLander-v3")
