"""Self-contained HTML pages about runs. Uses `explanations`, `figures` and what lies below them."""
