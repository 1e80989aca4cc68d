"""The objects found on a run's screen: outlined on a clip, each kind with a box for its name."""

import numpy as np
import streamlit as st

from silver_core.concepts.found.names_file import IGNORE, LONGEST_NAME, as_typed, labels_of, with_names
from silver_core.findings.of_objects import ObjectReport
from silver_core.phrasing import capitalised, percent
from silver_core.runs.objects import CLIP
from silver_core.runs.run import Run
from silver_core.schema.objects import FoundObjects
from silver_core.schema.screens import ScreenModel
from silver_core.ui.state import key_for
from silver_core.ui.widgets import attempt, plain
from silver_core.vision.outlines import outline_colour

SWATCH, BORDER = 48, 3
CLIP_WIDTH = 300
_HOW = (
    "Write what one of each is called. A new name shows at once in the rules, the plots and new studies. "
    "Give two kinds one name to merge them. After merging or ignoring, explain the agent again."
)


def _swatch(screen: ScreenModel, kind: int) -> np.ndarray:
    """Its sprite on the screen's commonest colour, framed in the colour of its outline in the clip."""
    sprite, background = screen.kinds[kind].sprite.array(), screen.layouts[0].background.array()
    left, top, right, bottom = screen.kinds[kind].area
    ground = np.median(background[top : bottom + 1, left : right + 1].reshape(-1, 3), axis=0)
    zoom = min((SWATCH - 4 * BORDER) / max(sprite.shape[:2]), 4)
    zoom = int(zoom) or zoom
    rows, columns = ((np.arange(max(int(side * zoom), 1)) / zoom).astype(int) for side in sprite.shape[:2])
    sprite = sprite[rows][:, columns]
    swatch = np.full((SWATCH, SWATCH, 3), outline_colour(kind, 0), np.uint8)
    swatch[BORDER:-BORDER, BORDER:-BORDER] = ground
    top, left = ((SWATCH - side) // 2 for side in sprite.shape[:2])
    opaque = sprite[..., 3] > 0
    swatch[top : top + len(rows), left : left + len(columns)][opaque] = sprite[opaque, :3]
    return swatch


def _typed_name(run: Run, found: FoundObjects, kind: int, label: str) -> str:
    """One kind's row. Its keys hold the saved names, so that it starts again from those once they change."""
    seen, saved = found.screen.kinds[kind], as_typed(found, kind)
    title = f"The player: {seen.description}" if kind == 0 else capitalised(seen.description)
    key = key_for(run, "object", found.key, kind)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.image(_swatch(found.screen, kind), width=SWATCH, output_format="PNG")
        how_many = f"up to {seen.most} at once, " * (seen.most > 1)
        st.markdown(f"{plain(title)}  \n:small[:gray[{how_many}in {percent(seen.presence)} of steps]]", width=230)
        typed = st.text_input(
            f"Name for {plain(seen.description)}",
            "" if saved == IGNORE else saved,
            2 * LONGEST_NAME,
            key=key,
            placeholder=label,
            label_visibility="collapsed",
            width=160,
        )
        ignored = kind > 0 and st.checkbox("Ignore", saved == IGNORE, key=f"{key}/ignored")
    return IGNORE if ignored else typed


def _naming(run: Run, found: FoundObjects) -> None:
    with st.form(key_for(run, "object names"), border=False):
        st.caption(_HOW)
        typed = {label: _typed_name(run, found, kind, label) for kind, label in enumerate(labels_of(found.screen))}

        def save() -> str:
            run.save_object_names(with_names(found, typed))
            return "The names are saved."

        with st.container(horizontal=True, vertical_alignment="center"):
            attempt(key_for(run, "save names"), st.form_submit_button("Save the names"), save)


def _clip(run: Run) -> None:
    if run.extra(CLIP).exists():
        st.video(run.extra(CLIP).read_bytes(), loop=True, autoplay=True, muted=True, width=CLIP_WIDTH)


def _fallback(run: Run, report: ObjectReport) -> None:
    st.warning(plain(" ".join(report.fallback())), icon=":material/visibility_off:")
    with st.container(horizontal=True):
        for picture in report.saliency_maps():
            st.image(picture, "Yellow marks where it looks.", width=200, output_format="PNG")
    if run.extra(CLIP).exists():
        with st.expander("What was found on its screen"):
            _clip(run)


def show(run: Run, explained: bool) -> None:
    """Draw nothing for a run whose objects have not been sought. Under an account, the kinds start folded away."""
    if (report := ObjectReport.of(run)) is None:
        return
    if found := run.found_objects:
        with st.expander(
            "The objects on its screen: look at them, and name them", not explained, icon=":material/category:"
        ):
            st.write(plain(report.quality()))
            with st.container(horizontal=True, gap="medium"):
                _clip(run)
                with st.container(width=590):
                    _naming(run, found)
    elif ObjectReport.in_place_of_an_account(run):
        _fallback(run, report)
    else:
        st.caption(plain(f"Its concepts cannot come from the screen. {report.quality()}"))
