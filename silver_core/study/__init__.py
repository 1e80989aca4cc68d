"""Private. A study: `design`, `store`, `delivery` and `analysis`, each of which may use those before it."""
