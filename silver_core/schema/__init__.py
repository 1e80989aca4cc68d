"""Private. Settings, agents' cards and array types: frozen, checked and free of behaviour. Uses `files`."""
