"""Asking a run's agent from the server. It is kept loaded in a process of its own, so only the first answer is slow."""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from silver_core.errors import SilverError
from silver_core.runs.run import Run

MOST_SECONDS = 120
IDLE_SECONDS = 600


class AgentProcess:
    """One `pipeline.answering` process at a time, for the run that was last asked about. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._subject: object = None
        self._timer: threading.Timer | None = None

    def close(self) -> None:
        """End the process. The next question starts another."""
        if self._timer:
            self._timer.cancel()
        if self._process:
            self._process.kill()
            with suppress(OSError):
                self._process.communicate()
        self._process = None

    def _started(self, run: Run) -> "subprocess.Popen[str]":
        subject = run.folder, run.card.digest, run.stage("held-out")
        if self._process is None or self._process.poll() is not None or subject != self._subject:
            self.close()
            command = [sys.executable, "-P", "-m", "silver_core.pipeline.answering", str(run.folder)]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            self._subject = subject
        return self._process

    def _end_after(self, process: "subprocess.Popen[str]", seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, process.kill)
        self._timer.daemon = True
        self._timer.start()

    def outputs(self, run: Run, row: int, inputs: Sequence[float]) -> np.ndarray:
        """What the agent answers.

        Args:
            run: Whose agent it is.
            row: The held-out step, up to which an agent with memory has followed its episode.
            inputs: What it is shown there, in the order of `what_if.agent_inputs`.

        Returns:
            Its outputs, as one row.

        Raises:
            SilverError: If the agent cannot be loaded, fails, or takes too long.
        """
        question, line = json.dumps({"row": int(row), "inputs": [float(value) for value in inputs]}), ""
        with self._lock:
            process = self._started(run)
            assert process.stdin and process.stdout
            self._end_after(process, MOST_SECONDS)
            with suppress(OSError):
                print(question, file=process.stdin, flush=True)
                line = process.stdout.readline()
            self._end_after(process, IDLE_SECONDS)
            if not line:
                self.close()
                raise SilverError("The agent gave no answer. The app's terminal may say why.")
        if "error" in (answer := json.loads(line)):
            raise SilverError(answer["error"])
        return np.array([answer["outputs"]], np.float32)


AGENT_PROCESS = AgentProcess()
"""The server's."""
