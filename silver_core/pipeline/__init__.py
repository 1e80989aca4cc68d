"""Private. The order of stages, and their reuse. Uses `study`, `report` and all that lies below them."""
