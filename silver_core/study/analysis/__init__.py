"""Private. From stored answers to tables and findings. Uses `design`, `delivery` and the store."""
