"""Making the pictures, clips and frozen explanations of one of a study's runs."""

import io
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from silver_core.agents.episodes import Episode, Recording, ReplayError
from silver_core.agents.pictures import png, revisit, write_video
from silver_core.agents.requests import NO_STEP
from silver_core.agents.video_clips import VideoClip, opening, steps_per_second
from silver_core.concepts import States, concepts_for, has_concepts
from silver_core.explanations import AtState, Explanation
from silver_core.explanations.base import Rendering
from silver_core.files.atomic import write_file
from silver_core.pipeline.extras import steps_of
from silver_core.runs.run import AGENT, Run
from silver_core.schema.arrays import Evaluation
from silver_core.schema.progress import Progress
from silver_core.study.design.explanations import Label, StudyExplanation, keep
from silver_core.study.design.materials import OBSERVATIONS, SCENE_FRAMES, Footage, Materials, Pictures

CLIP_SECONDS = 20
DEMONSTRATION_SECONDS = 6
MOST_DEMONSTRATION_STEPS = 2_000


@dataclass(frozen=True)
class Studio:
    """Each method writes into the study's folder, and returns the materials with what it has made."""

    run: Run
    folder: Path
    progress: Progress

    def _path(self, name: str) -> Path:
        return self.folder / "media" / name

    def _lead_ups(self, materials: Materials, level: Pictures) -> dict[int, list[int]]:
        """For each state to be drawn, the rows of its frames: the second before it too, where it has a scene."""
        episodes = self.run.held_out
        second = steps_per_second(materials.env, self.run.record.settings.protocol)
        before = np.linspace(second, 0, SCENE_FRAMES).round().astype(int)
        rows = {}
        for index, state in enumerate(materials.states):
            assert state.row is not None
            if state.use == "example" or level == "scenes":
                rows[index] = np.maximum(
                    state.row - before, episodes.offsets[episodes.episode_of_row[state.row]]
                ).tolist()
            elif level == "frames":
                rows[index] = [state.row]
        return rows

    def _not_as_recorded(self) -> ReplayError:
        return ReplayError(
            f"The episodes of {self.run.name} no longer replay as they were recorded, so no more of them can be drawn. "
            "Restore its environment, or make a new run and a new study."
        )

    def pictures(self, materials: Materials, level: Pictures) -> Materials:
        """If any state cannot be drawn as it was recorded, a new study shows numbers alone."""
        lead_ups = self._lead_ups(materials, level)
        state_at = {rows[-1]: state for state, rows in lead_ups.items()}
        longest = max((rows[-1] - rows[0] for rows in lead_ups.values()), default=0)
        wanted = {row for rows in lead_ups.values() for row in rows}
        recent: dict[int, np.ndarray] = {}
        observations, drawn = {}, 0
        replayed = revisit(materials.env, self.run.record.settings.protocol, self.run.held_out, wanted)
        for drawn, (row, picture, observation) in enumerate(replayed, 1):
            self.progress(f"Drawing the frames of {self.run.name}", drawn / len(wanted))
            recent = {earlier: kept for earlier, kept in recent.items() if earlier >= row - longest} | {row: picture}
            if (state := state_at.get(row)) is None:
                continue
            write_file(self._path(materials.frame(state)), png(picture))
            if len(lead_ups[state]) > 1:
                strip = np.hstack([recent[earlier] for earlier in lead_ups[state]])
                write_file(self._path(materials.scene(state)), png(strip))
            if materials.states[state].use == "example":
                observations[str(state)] = observation
        if drawn < len(wanted) and materials.has_pictures and self._path(materials.media(OBSERVATIONS)).exists():
            raise self._not_as_recorded()
        packed = io.BytesIO()
        np.savez_compressed(packed, allow_pickle=False, **observations)
        write_file(self._path(materials.media(OBSERVATIONS)), packed.getvalue())
        return materials.changed(has_pictures=0 < drawn == len(wanted), pictures=level)

    def _kept(self, video: VideoClip, name: str) -> Footage:
        write_video(iter(video.frames), self._path(name))
        return Footage(file=name, note=video.note)

    def _evaluation(self, materials: Materials, policy: str, count: int) -> Evaluation:
        """The policy's first evaluation episodes. If the run has fewer, or has since refitted it, the copy plays."""
        unchanged = policy == AGENT or self.run.results.get(policy) == materials.results[policy]
        if unchanged and len((stored := self.run.evaluation(policy)).seeds) >= count:
            return stored
        steps = steps_of(self.run, self.progress)
        entry = materials.surrogates[policy], steps.evaluation_seeds()[:count]
        return steps.evaluate([entry], f"Playing {policy}", NO_STEP)[0]

    def clips(self, materials: Materials, policy: str, count: int) -> Materials:
        """The openings of the policy's first evaluation episodes, whatever they scored."""
        clips, count = list(materials.clips_of(policy)), min(count, len(self.run.held_out.seeds))
        if len(clips) >= count:
            return materials
        played = self._evaluation(materials, policy, count)
        for episode in range(len(clips), count):
            self.progress(f"Recording clips of {policy}", episode / count)
            protocol = self.run.record.settings.protocol
            video = opening(materials.env, protocol, Recording.of(played, episode), CLIP_SECONDS)
            if not video.frames:
                raise self._not_as_recorded()
            clips.append(self._kept(video, materials.media(f"clip-{policy}{f'.{episode}' if episode else ''}.mp4")))
        return materials.changed(clips=materials.clips | {policy: clips})

    def _is_live(self) -> Callable[[Episode], bool]:
        env = self.run.card.env
        if not (env.atari and has_concepts(env)):
            return lambda episode: True
        live = concepts_for(env).live
        return lambda episode: bool(
            live(States(episode.ram[None], episode.ram[None], objects=episode.objects[None]))[0]
        )

    def demonstration(self, materials: Materials) -> Materials:
        env, protocol = materials.env, self.run.record.settings.protocol
        held = 8 if env.atari else 1
        rng = np.random.default_rng(0)
        actions: np.ndarray = rng.integers(len(env.choices), size=MOST_DEMONSTRATION_STEPS).repeat(held)
        if env.controls:
            actions = rng.uniform(env.controls.low, env.controls.high, (len(actions), len(env.controls.names)))
        video = opening(
            env, protocol, Recording(0, actions[:MOST_DEMONSTRATION_STEPS]), DEMONSTRATION_SECONDS, self._is_live()
        )
        if not (video.frames and materials.examples):
            return materials
        return materials.changed(demonstration=self._kept(video, materials.media("demonstration.mp4")))

    def explanation(self, materials: Materials, explanation: Explanation) -> Materials:
        """One of a state is made for the examples alone, so that it cannot be shown on a state that is tested."""
        self.progress(f"Preparing {explanation.name} of {self.run.name}", 0)
        of_policy = explanation.scope == "policy"
        wanted: Collection[int] = range(len(materials.states)) if of_policy else materials.examples
        known = set(explanation.rows())
        rows = {state: row for state in wanted if (row := materials.states[state].row) is not None and row in known}
        if not of_policy and len(rows) < len(wanted):
            return materials.changed(
                unprepared={n: t for n, t in materials.unprepared.items() if n != explanation.name}
            )
        said = dict(zip(rows, explanation.at(list(rows.values())), strict=True))
        rendering = Rendering(
            whole=explanation.whole(), at={state: at for state, at in said.items() if at.blocks or at.working}
        )
        actions = [said.get(state, AtState()).action for state in range(len(materials.states))]
        stored = StudyExplanation(
            label=Label(
                kind=explanation.kind, title=explanation.title, scope=explanation.scope, guide=explanation.guide
            ),
            file=keep(rendering, self.folder),
            actions=tuple(actions) if set(actions) != {None} else (),
        )
        waiting = {name: title for name, title in materials.unprepared.items() if name != explanation.name}
        return materials.changed(stored=materials.stored | {explanation.name: stored}, unprepared=waiting)
