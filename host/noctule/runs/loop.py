"""The generation loop: ask, evaluate on all cores, tell, checkpoint."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np
from joblib import delayed

from noctule.progress import Report, silent
from noctule.runs.folder import Arrays, Checkpoint, Figures, RunFolder
from noctule.runs.jobs import workers

State = TypeVar("State")
Candidate = TypeVar("Candidate")
Evaluation = TypeVar("Evaluation")


class Search(Protocol[State, Candidate, Evaluation]):
    """An evolution with all its state in `State`, and all its randomness from the `rng` that it is given."""

    @property
    def generations(self) -> int: ...

    def start(self, rng: np.random.Generator) -> State:
        """The state before the first generation."""

    def ask(self, state: State, rng: np.random.Generator) -> Sequence[Candidate]:
        """The next pieces of work. One that needs randomness carries its own seed."""

    def evaluate(self, candidate: Candidate) -> Evaluation:
        """Runs in a thread, so it changes nothing shared and spends its time in kernels."""

    def tell(self, state: State, candidates: Sequence[Candidate], results: Sequence[Evaluation]) -> State:
        """The state after this generation."""

    def figures(self, state: State) -> Figures:
        """A row of generations.csv."""

    def status(self, state: State) -> str:
        """A few words for the progress bar, with the best score so far."""

    def pack(self, state: State) -> Arrays: ...

    def unpack(self, arrays: Arrays) -> State: ...


def run_search(
    search: Search[State, Candidate, Evaluation],
    *,
    seed: int,
    jobs: int | None = None,
    folder: RunFolder | None = None,
    report: Report = silent,
) -> tuple[State, list[Figures]]:
    """Run `search` to its end, from the checkpoint in `folder` if there is one. `jobs=None` takes every core.

    Each generation has its own random stream, so neither a resume nor `jobs` changes the result.
    """
    checkpoint = folder.load() if folder else None
    history = checkpoint.history if checkpoint else []
    state = search.unpack(checkpoint.state) if checkpoint else search.start(np.random.default_rng([seed, 0]))
    with workers(jobs) as parallel:
        for generation in range(len(history) + 1, search.generations + 1):
            candidates = search.ask(state, np.random.default_rng([seed, generation]))
            results = list(parallel(map(delayed(search.evaluate), candidates)))
            state = search.tell(state, candidates, results)
            history.append({"generation": generation, **search.figures(state)})
            if folder:
                folder.save(Checkpoint(history, search.pack(state)))
            report(generation, search.generations, search.status(state))
    return state, history
