"""Private. A study: its definition, trials, flow, SQLite store, analysis and export."""
