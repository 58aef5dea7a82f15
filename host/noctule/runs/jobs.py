"""Where parallel work runs. `joblib.parallel_config` may send it to a cluster."""

from joblib import Parallel


def workers(jobs: int | None, *, processes: bool = False) -> Parallel:
    """It yields results in order. None takes every core, and 1 stays in this thread whatever the backend is."""
    return Parallel(
        n_jobs=jobs or -1,
        backend="sequential" if jobs == 1 else None,
        prefer="processes" if processes else "threads",
        return_as="generator",
    )
