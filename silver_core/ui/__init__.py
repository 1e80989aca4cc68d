"""The researcher's Streamlit views, which the scripts in `pages/` put together.

Nothing here loads torch, numba or an emulator: heavy work runs as a job.
"""
