"""verifiers: `vf-eval rea-taskset --env.taskset.bundle ./shop`. It finds a taskset only in a top-level package."""

from rea_taskset.taskset import ReaEnv, ReaTaskset

__all__ = ["ReaEnv", "ReaTaskset"]
