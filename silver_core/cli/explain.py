"""Commands that say what a run's agent attends to."""

import typer

from silver_core.cli.common import AsJson, RunName, emit, open_run, progress

app = typer.Typer()


@app.command()
def noise(name: RunName, as_json: AsJson = False) -> None:
    """Measure the importance that pure noise would get among a run's features. New runs have it already."""
    run = open_run(name)

    from silver_core.pipeline.noise_floor import measure_noise_floor
    from silver_core.runs.shapley_view import over_features

    with progress() as report:
        report("Planting noise among the features", 0)
        measure_noise_floor(run)
    view = over_features(run)
    clears = dict(zip(view.names, view.clears.tolist(), strict=True))
    emit(as_json, {"floor": view.floor, "share_of_top": view.floor_share, "clears": clears}, view.floor_sentence())
