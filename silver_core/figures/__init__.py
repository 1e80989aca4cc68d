"""Private. Plotly figures, Graphviz trees, tables and the report. Nothing here uses Streamlit."""
