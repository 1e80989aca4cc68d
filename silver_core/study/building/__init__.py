"""From runs to a study, which holds its own copy of all that it shows."""
