"""Running one job on every image of a cohort: in parallel, resumable, and past failures."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from mammoreader.engines.journal import ResultJournal
from mammoreader.errors import UserError
from mammoreader.imaging.sources import ImageSource
from mammoreader.parallel import worker_count
from mammoreader.progress import Progress, silent

Record = dict[str, Any]
_Attempt = tuple[Record | None, str]


@dataclass(frozen=True)
class Outcome:
    """What became of one image: a record, or the cause of its failure."""

    source: ImageSource
    record: Record | None
    failure: str = ""
    resumed: bool = False


def run_cohort(
    sources: Sequence[ImageSource],
    job: Callable[[ImageSource], Record],
    *,
    journal: Path | None = None,
    settings: str = "",
    force: bool = False,
    still_valid: Callable[[ImageSource, Record], bool] = lambda source, record: True,
    workers: int | None = None,
    cluster: str | None = None,
    stage: str = "Running",
    progress: Progress = silent,
) -> list[Outcome]:
    """Run `job` on each source and return the outcomes in the order of the sources.

    `job` returns a JSON-able record. It is called from several threads, or pickled to the workers
    of the Dask `cluster` (a scheduler's address, or "local"), which must see the same paths.
    Records go to `journal` as they come. A later run skips the images found there unless the file
    has changed or `still_valid` says no, and retries failures. It refuses a journal made with
    other `settings`; `force` starts afresh.
    """
    other = "results made with another model or other options"
    log = ResultJournal(journal, settings, force, other) if journal else None
    earlier = log.results if log else {}
    outcomes: dict[int, Outcome] = {}
    keys = [_identity(source) for source in sources]
    for index, key in enumerate(keys):
        if key in earlier and still_valid(sources[index], earlier[key]):
            outcomes[index] = Outcome(sources[index], earlier[key], resumed=True)
    waiting = [index for index in range(len(sources)) if index not in outcomes]
    progress(stage, len(outcomes), len(sources))
    with _executor(workers, cluster) as (executor, width):

        def start(source: ImageSource) -> Future[_Attempt]:
            return executor.submit(_attempt, job, source)

        for index, (record, failure) in _as_finished(start, sources, waiting, width):
            outcomes[index] = Outcome(sources[index], record, failure)
            if log and record is not None:
                log.add(keys[index], record)
            progress(stage, len(outcomes), len(sources))
    return [outcomes[index] for index in range(len(sources))]


def _as_finished(
    start: Callable[[ImageSource], Future[_Attempt]],
    sources: Sequence[ImageSource],
    indices: Sequence[int],
    width: int,
) -> Iterator[tuple[int, _Attempt]]:
    """A worker that dies takes down all the images that it holds, so each is tried again alone."""
    waiting, lost = iter(indices), []
    running = {start(sources[index]): index for index in islice(waiting, width)}
    while running:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            index = running.pop(future)
            if not future.cancelled() and future.exception() is None:
                yield index, future.result()
            elif width > 1:
                lost.append(index)
            else:
                cause = "its worker stopped, perhaps for lack of memory"
                yield index, (None, f"{sources[index].path}: {cause}")
            running |= {start(sources[index]): index for index in islice(waiting, 1)}
    if lost:
        yield from _as_finished(start, sources, lost, 1)


def _attempt(job: Callable[[ImageSource], Record], source: ImageSource) -> _Attempt:
    try:
        return job(source), ""
    except (UserError, OSError) as error:
        return None, str(error)
    except Exception as error:  # One odd file must not cost a night's run.
        return None, f"{source.path}: unexpected {type(error).__name__}: {error}"


@contextmanager
def _executor(workers: int | None, cluster: str | None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many jobs to keep in it."""
    if workers is not None and workers < 1:
        raise UserError(f"The number of workers must be 1 or more, not {workers}.")
    count = workers or worker_count()
    if cluster is None:
        with ThreadPoolExecutor(count) as pool:
            yield pool, count
        return
    try:
        from distributed import Client
    except ImportError:
        raise UserError("A cluster needs Dask: pip install 'mammoreader[cluster]'") from None
    if cluster == "local":
        client = Client(
            n_workers=count,
            threads_per_worker=1,
            dashboard_address=None,
            silence_logs=logging.CRITICAL,  # Each worker would answer Ctrl-C with a traceback.
        )
    else:
        client = Client(cluster)
    with client:
        yield client.get_executor(pure=False), 2 * max(sum(client.nthreads().values()), count)


def _identity(source: ImageSource) -> str:
    path = Path(source.path).resolve()
    state = (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None
    return hashlib.sha256(ascii((str(path), source.frame, state)).encode()).hexdigest()
