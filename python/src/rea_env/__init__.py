"""Runs a rea bundle's tasks. The adapters for training stacks are submodules, which import their stacks."""

from rea_env.client import Environment, Episode, ReaError, Score, Task, read_tasks

__all__ = ["Environment", "Episode", "ReaError", "Score", "Task", "read_tasks"]
