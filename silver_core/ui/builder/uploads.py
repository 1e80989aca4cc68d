"""Files that are loaded into a draft. One that is not Unicode is shown before it is used."""

from pathlib import Path

import streamlit as st

from silver_core.files.text import ASSUMED_ENCODING, decode, informative_lines, is_unicode, parse_toml
from silver_core.files.workbooks import is_workbook
from silver_core.study.delivery.word_list import without_unedited
from silver_core.ui.builder.draft import Draft
from silver_core.ui.state import key_for
from silver_core.ui.widgets import attempt, plain, reporting

ENCODINGS = {
    ASSUMED_ENCODING: "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
    "mac_roman": "Western European (Mac Roman)",
}


def text_upload(draft: Draft, label: str, endings: list[str]) -> tuple[str, bytes] | None:
    """Draw a box for a file of up to 1 MB. `draft.redraw()` empties it.

    Args:
        draft: What the file is for.
        label: The box's label.
        endings: The file endings that it takes.

    Returns:
        The file's name and its bytes, as Unicode or a workbook. None until there is one, with its encoding confirmed.
    """
    upload = st.file_uploader(label, endings, max_upload_size=1, key=draft.key("upload", label))
    if upload is None:
        return None
    content = upload.getvalue()
    if is_workbook(content) or is_unicode(content):
        return upload.name, content
    st.warning(f"{plain(upload.name)} is not Unicode, so Windows-1252 is assumed until you choose another encoding.")
    encoding = st.selectbox(
        "Encoding", list(ENCODINGS), 0, ENCODINGS.__getitem__, draft.key("encoding", upload.file_id)
    )
    with reporting():
        text = decode(content, upload.name, encoding)
        st.code("\n".join(informative_lines(text)), None, wrap_lines=True)
        if st.button("This reads correctly", draft.key("confirm", upload.file_id), type="primary"):
            return upload.name, text.encode()
    return None


def settings_upload(draft: Draft, label: str) -> None:
    """Draw a box with this `label` for a definition or a words file, whose settings are laid over `draft`."""
    upload = text_upload(draft, label, ["toml"])

    def load() -> str:
        assert upload
        name, content = upload
        settings = without_unedited(parse_toml(content, name), draft.study.name)
        draft.load(draft.definition().overlaid(settings, Path(name)))
        return f"Loaded {name}. Look it over, then save."

    attempt(key_for(draft.study, label), upload is not None, load)
