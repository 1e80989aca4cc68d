import math

import pytest

from benchmarks.measure import benchmark, verdict


@pytest.mark.parametrize(
    "value, target, exit_code",
    [
        (100, {"most": 100}, 0),
        (7, {}, 0),
        (101, {"most": 100}, "Missed: Figure"),
        (1.4, {"least": 1.5}, "Missed: Figure"),
        (math.nan, {"most": 100}, "Missed: Figure"),
    ],
)
def test_a_missed_target_fails_the_benchmark_once_every_figure_is_printed(value, target, exit_code, capsys):
    def main(*arguments):
        verdict("Figure", value, "ms", **target)
        verdict("Later", 1, "ms", most=2)

    with pytest.raises(SystemExit) as stopped:
        benchmark(main)
    assert stopped.value.code == exit_code
    assert "Later: 1 ms" in capsys.readouterr().out
