"""The HTTP server: the researcher's gate, participants' routes, and the scripts that their browsers run."""
