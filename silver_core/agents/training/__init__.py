"""Making agents here: reinforcement learning with Stable-Baselines3, and behaviour cloning."""
