"""The script that Streamlit runs at every change of a page."""

import streamlit as st

from cuefit.app.explore_page import explore_page
from cuefit.app.fit_page import fit_page
from cuefit.app.widgets import as_markdown
from cuefit.errors import CuefitError

st.set_page_config(page_title="cuefit", layout="wide")
pages = [
    st.Page(fit_page, title="Fit", default=True),
    st.Page(explore_page, title="Explore", url_path="explore"),
]
try:
    st.navigation(pages, position="top").run()
except CuefitError as error:
    st.error(as_markdown(str(error)))
