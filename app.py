"""Navigation. Start the app with `silver app`, which also sets the server's options."""

import streamlit as st

from silver_core.server.gate import is_researcher
from silver_core.server.routes import MIDDLEWARE, ROUTES
from silver_core.ui.widgets import show_error


def page(path: str, title: str, icon: str) -> st.Page:
    return st.Page(f"pages/{path}.py", title=title, icon=f":material/{icon}:", default=title == "Home")


def main() -> None:
    participate = st.Page("pages/participant/participate.py", title="Study", visibility="hidden")
    pages = {
        "": [page("researcher/home", "Home", "home"), participate],
        "Explain an agent": [
            page("researcher/agents", "Agents", "smart_toy"),
            page("researcher/run", "Run", "account_tree"),
            page("researcher/compare", "Compare", "compare_arrows"),
        ],
        "Test it on people": [
            page("researcher/studies", "Studies", "groups"),
            page("researcher/builder", "Builder", "edit_note"),
            page("researcher/results", "Results", "monitoring"),
        ],
        "From the papers": [
            page("researcher/distil", "Distil", "science"),
            page("researcher/regions", "Regions", "grid_view"),
        ],
    }
    navigable = is_researcher() and not (st.context.url or "").endswith("/participate")
    # Without an icon of our own, the browser would fetch the page's from Google.
    st.set_page_config(page_icon="🌳", layout="wide", initial_sidebar_state=200)
    chosen = st.navigation(pages, position="sidebar" if navigable else "hidden", expanded=True)
    if navigable:
        # A plain link, since Streamlit's own open a new tab and would leave this one signed in.
        st.sidebar.html('<a href="signout" target="_self" style="color: inherit; font-size: 0.9rem">Sign out</a>')
    chosen.run()


app = st.App(main, routes=ROUTES, middleware=MIDDLEWARE, on_script_error=show_error)
