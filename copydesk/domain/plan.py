"""The plan: saved state in, next steps out.

Strict order is every generation, then every grade by slot, then fusion and its grade. A grade may
start early only with a call that no remaining generation needs, so overlap never changes which calls
the budget pays for.
"""

from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from copydesk.domain.calls import Purpose
from copydesk.domain.progress import Progress
from copydesk.domain.task import Stage

Halt = Literal["max-model-calls", "deadline"]


@dataclass(frozen=True)
class Ask:
    purpose: Purpose
    slot: int | None


@dataclass(frozen=True)
class Screen:
    slot: int | None


@dataclass(frozen=True)
class Conclude:
    halt: Halt | None = None


@dataclass(frozen=True)
class Pause:
    stage: Stage


@dataclass(frozen=True)
class Publish:
    pass


Step = Ask | Screen | Conclude | Pause | Publish


def next_steps(
    progress: Progress, *, now: datetime, running: Set[Step] = frozenset(), stop_after: Stage | None = None
) -> list[Step]:
    """What to start now. It is empty only while something is running."""
    if progress.report is not None:
        return [Pause("report") if stop_after == "report" and progress.published is None else Publish()]
    if not progress.slots and not running and progress.recipe.obstacle():
        return [Conclude()]
    screens: list[Step] = [Screen(slot.number) for slot in progress.slots.values() if slot.needs_screening]
    if waiting := [screen for screen in screens if screen not in running]:
        return waiting
    if stop_after and not running and _reached(progress, stop_after):
        return [Pause(stop_after)]
    wanted = [ask for ask in _ready_calls(progress, screening=bool(screens)) if ask not in running]
    allowed = _affordable(progress, wanted, running) if now < progress.deadline else []
    if stop_after:
        allowed = [] if running else allowed[:1]
    if allowed or running:
        return allowed
    if not wanted:
        return [Conclude()]
    return [Conclude("max-model-calls" if progress.calls_left <= 0 else "deadline")]


def _reached(progress: Progress, stage: Stage) -> bool:
    match stage:
        case "candidate":
            return any(slot.candidate is not None for slot in progress.originals)
        case "assessment":
            return any(slot.assessment for slot in progress.originals)
        case "fusion":
            return progress.fused is not None and progress.fused.needs_grade
        case "report":
            return False


def _ready_calls(progress: Progress, *, screening: bool) -> list[Ask]:
    request = progress.task.request
    written = len(progress.originals)
    # The next generation is told why the last one failed, so it waits for the screening.
    calls = [Ask("candidate", written + 1)] if written < request.count and not screening else []
    calls += [Ask("assessment", slot.number) for slot in progress.slots.values() if slot.needs_grade]
    if calls or screening or request.mode != "fuse" or progress.fused or len(progress.ranking()) < 2:
        return calls
    return [Ask("fusion", None)]


def _affordable(progress: Progress, wanted: list[Ask], running: Set[Step]) -> list[Step]:
    generating = any(isinstance(step, Ask) and step.purpose == "candidate" for step in running)
    unreserved_generations = progress.task.request.count - len(progress.originals) - generating
    spare = max(0, progress.calls_left - unreserved_generations)
    generation = [ask for ask in wanted if ask.purpose == "candidate" and progress.calls_left > 0]
    return [*generation, *[ask for ask in wanted if ask.purpose != "candidate"][:spare]]
