import pytest

from scripts.install_torch import attempts


def test_linux_without_a_gpu_is_never_given_the_cuda_build():
    assert {arguments[0] for arguments in attempts("torch==2.13.0", "linux", has_gpu=False)} == {"torch==2.13.0+cpu"}


@pytest.mark.parametrize("platform, has_gpu", [("linux", True), ("darwin", False), ("win32", False)])
def test_other_machines_get_the_ordinary_build(platform, has_gpu):
    assert attempts("torch==2.13.0", platform, has_gpu) == [["torch==2.13.0"]]
