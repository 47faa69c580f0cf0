"""Keeps a fixed number of tasks in flight."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

RunTask = Callable[[str], Awaitable[None]]
_PATIENCE_SECONDS = 300


async def run_all(run_task: RunTask, task_ids: Sequence[str], in_flight: int) -> list[float]:
    """Each task's seconds from start to end."""
    waiting, latencies = iter(task_ids), []

    async def lane() -> None:
        for task_id in waiting:
            started = time.perf_counter()
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await run_task(task_id)
            latencies.append(time.perf_counter() - started)

    await asyncio.gather(*(lane() for _ in range(in_flight)))
    return latencies
