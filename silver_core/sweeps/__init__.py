"""Grids of trainings and distillations, run here or on a cluster. Uses `pipeline` and what lies below it."""
