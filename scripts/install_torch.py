"""Install the build of torch that this machine can use. `make setup` runs this before the other requirements.

On Linux, pip's default build brings several GB of CUDA libraries, which are of no use without an NVIDIA GPU.
"""

import shutil
import subprocess
import sys
from pathlib import Path

CPU_BUILDS = "https://download.pytorch.org/whl/cpu"


def attempts(requirement: str, platform: str, has_gpu: bool) -> list[list[str]]:
    """Arguments for `pip install`, to try in turn. pip's own sources come first, since a mirror may hold the build."""
    if platform != "linux" or has_gpu:
        return [[requirement]]
    return [[f"{requirement}+cpu"], [f"{requirement}+cpu", "--index-url", CPU_BUILDS]]


def main() -> None:
    requirements = (Path(__file__).parent.parent / "requirements.txt").read_text(encoding="utf-8")
    requirement = next(line for line in requirements.splitlines() if line.startswith("torch=="))
    print("Installing torch...", flush=True)
    for arguments in attempts(requirement, sys.platform, shutil.which("nvidia-smi") is not None):
        done = subprocess.run([sys.executable, "-m", "pip", "install", *arguments], capture_output=True, text=True)
        if not done.returncode:
            return
    sys.exit(f"{done.stderr}\nInstall torch into .venv yourself (see pytorch.org), and run make again.")


if __name__ == "__main__":
    main()
