"""Using several cores: each thread takes a piece of a batch's rows through a whole network.

torch's own threads share out one operation at a time, and spin while they wait for each other.
Our operations are so short that this gains little, and it loses much when another program needs a core.

The pieces depend only on the number of threads, and their results are joined in order.
So the results are the same whichever thread takes which piece.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from itertools import pairwise
from typing import Any, TypeVar

import torch
from torch import Tensor

MOST_ROWS = 2048  # in a piece; larger ones overflow the processor's cache
FEWEST_ROWS = 256  # smaller pieces cost more in Python than they save

Result = TypeVar("Result")
Tensors = tuple[Tensor, ...]


class Threads:
    """The calling thread, and `count - 1` helpers."""

    def __init__(self, count: int = 1) -> None:
        self.count = count
        self._helpers = ThreadPoolExecutor(max(count - 1, 1))  # it starts none until it is given work

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self.count,)

    def pieces(self, rows: int, networks: int = 1) -> list[slice]:
        """Equal pieces of a batch, none too large. Times the networks, there is one for each thread."""
        count = max(min(math.ceil(self.count / networks), rows // FEWEST_ROWS), math.ceil(rows / MOST_ROWS))
        return [slice(*ends) for ends in pairwise(rows * index // count for index in range(count + 1))]

    def run(self, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        """The result of each job. The caller does those that no helper has begun, so it is never idle."""
        if self.count == 1 or len(jobs) <= 1:
            return [job() for job in jobs]
        with_gradients = torch.is_grad_enabled()  # each thread has a switch of its own

        def as_the_caller(job: Callable[[], Result]) -> Result:
            with torch.set_grad_enabled(with_gradients):
                return job()

        # Helpers work from the last job down, and the caller from the first up.
        offered = [self._helpers.submit(as_the_caller, job) for job in reversed(jobs[1:])]
        results = [jobs[0]()]
        for job, offer in zip(jobs[1:], reversed(offered), strict=True):
            results.append(job() if offer.cancel() else offer.result())
        return results

    def by_piece(self, function: Callable[..., Result], *batches: Any) -> list[Result]:
        """Call a function on each piece of some batches, which have the same rows."""
        pieces = self.pieces(len(batches[0]))
        return self.run([partial(function, *(batch[rows] for batch in batches)) for rows in pieces])

    def joined(self, function: Callable[..., Tensors], *batches: Any) -> Tensors:
        """`function(*batches)`, for a function that treats each row alone."""
        return tuple(map(torch.cat, zip(*self.by_piece(function, *batches), strict=True)))

    def with_gradients(
        self, networks: Sequence[Callable[..., Tensor]], parameters: Sequence[Tensor], *batches: Any
    ) -> list[Tensor]:
        """Each network's output for the batches. A later `backward` shares out the gradients as well.

        The threads take a network each before they share its rows, since every piece has a fixed cost.
        """
        pieces = self.pieces(len(batches[0]), len(networks))
        jobs = [partial(run, *(batch[rows] for batch in batches)) for run in networks for rows in pieces]
        outputs = iter(_SeparateGraphs.apply(self, jobs, *parameters))  # type: ignore[no-untyped-call]
        return [torch.cat([next(outputs) for _ in pieces]) for _ in networks]


class _SeparateGraphs(torch.autograd.Function):
    """To autograd this is one operation. Inside, each job has a graph of its own."""

    @staticmethod
    def forward(
        context: Any, threads: Threads, jobs: Sequence[Callable[[], Tensor]], *parameters: Tensor
    ) -> Tensors:
        with torch.enable_grad():
            context.outputs = threads.run(jobs)
        context.threads = threads
        context.parameters = parameters
        return tuple(output.detach() for output in context.outputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        jobs = [
            partial(torch.autograd.grad, output, context.parameters, gradient, allow_unused=True)
            for output, gradient in zip(context.outputs, gradients, strict=True)
        ]
        by_parameter = zip(*context.threads.run(jobs), strict=True)
        sums = [reduce(torch.add, (part for part in parts if part is not None)) for parts in by_parameter]
        return None, None, *sums
