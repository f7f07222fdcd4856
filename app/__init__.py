"""The command line, the Streamlit shell, charts and the report."""
