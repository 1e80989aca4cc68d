"""The papers' experiments: SILVER on Atari agents or on a table of states, and linear regions over training."""
