"""The steps of a SILVER distillation that need the agent to play, and the baselines beside them."""
