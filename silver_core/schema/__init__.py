"""Settings, agents' cards and array types: frozen and checked. Uses `files`."""
