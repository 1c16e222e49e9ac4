"""A job's commands in the order that their dependencies allow, on Dask's local schedulers."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

MOST_SIDE_BY_SIDE = 32


def walk(after: Mapping[str, Sequence[str]], work: Callable[[str], None], *, threads: bool) -> None:
    """Call `work(name)` for each name, once it has returned for all that the name comes after."""
    import dask.local
    import dask.threaded

    def visit(name: str, *_: None) -> None:
        work(name)

    graph = {name: (partial(visit, name), *earlier) for name, earlier in after.items()}
    if not threads:
        dask.local.get_sync(graph, list(graph))
        return
    pool = ThreadPoolExecutor(MOST_SIDE_BY_SIDE)
    try:
        dask.threaded.get(graph, list(graph), pool=pool)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
