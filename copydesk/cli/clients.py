"""`copydesk submit`, `watch` and `cancel`: clients of a running service."""

import asyncio
import secrets
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from copydesk import Client
from copydesk.cli import options as flag
from copydesk.cli.board import Board
from copydesk.cli.console import console, print_json
from copydesk.cli.outcome import finish
from copydesk.messages.events import Ending
from copydesk.runtime.result import Result, result_of
from copydesk.runtime.settings import load_settings

TaskId = Annotated[str, Argument(metavar="ID", help="The task's id.")]


async def _watch(client: Client, task_id: str) -> Result:
    with Board() as board:
        async for event in client.watch(task_id):
            board(event)
    assert isinstance(event, Ending)
    return result_of(event)


def submit(
    catalog: Annotated[Path, Option(help="Approved facts, as JSON or YAML.")],
    goal: Annotated[str, Option(help="What the copy is for.")],
    task_id: Annotated[
        str | None, Option("--id", help="Use it again to resume. By default, a new one.")
    ] = None,
    wait: Annotated[bool, Option(help="Follow the task to its end.")] = True,
    mode: flag.Mode = None,
    count: flag.Count = None,
    min_score: flag.MinScore = None,
    max_model_calls: flag.MaxModelCalls = None,
    deadline_seconds: flag.DeadlineSeconds = None,
    no_fallback: flag.NoFallback = False,
    guard: flag.Guard = None,
    profile: flag.Profile = None,
    recipe: flag.Recipe = None,
    stop_after: flag.StopAfter = None,
    tenant: flag.Tenant = None,
    principal: flag.Principal = None,
    nats_url: flag.NatsUrl = None,
    data_dir: flag.DataDir = None,
    as_json: flag.AsJson = False,
) -> None:
    """Send a task to a running service."""
    settings = load_settings(tenant=tenant, principal=principal, nats_url=nats_url, data_dir=data_dir)
    name = task_id or f"task-{secrets.token_hex(4)}"
    options = flag.chosen_options(
        mode=mode,
        count=count,
        min_score=min_score,
        max_model_calls=max_model_calls,
        deadline_seconds=deadline_seconds,
        no_fallback=no_fallback,
        guard=guard or settings._chosen_guard,
        profile=profile,
        recipe=recipe,
    )

    async def send() -> Result | None:
        async with Client(settings=settings) as client:
            await client.submit(name, catalog=catalog, goal=goal, stop_after=stop_after, **options)
            console(stderr=wait or as_json).print(f"Submitted {name}.")
            return await _watch(client, name) if wait else None

    if result := asyncio.run(send()):
        finish(result, as_json=as_json)
    if as_json:
        print_json({"status": "submitted", "id": name})


def watch(
    task_id: TaskId,
    tenant: flag.Tenant = None,
    nats_url: flag.NatsUrl = None,
    data_dir: flag.DataDir = None,
    as_json: flag.AsJson = False,
) -> None:
    """Follow a task from its start to its end."""
    settings = load_settings(tenant=tenant, nats_url=nats_url, data_dir=data_dir)

    async def follow() -> Result:
        async with Client(settings=settings) as client:
            console(stderr=True).print(f"Watching {task_id}. If it is unknown or queued, this waits for it.")
            return await _watch(client, task_id)

    finish(asyncio.run(follow()), as_json=as_json)


def cancel(
    task_id: TaskId,
    tenant: flag.Tenant = None,
    principal: flag.Principal = None,
    nats_url: flag.NatsUrl = None,
    data_dir: flag.DataDir = None,
    as_json: flag.AsJson = False,
) -> None:
    """Stop a running or queued task. Submitting it again resumes it."""
    settings = load_settings(tenant=tenant, principal=principal, nats_url=nats_url, data_dir=data_dir)

    async def send() -> None:
        async with Client(settings=settings) as client:
            await client.cancel(task_id)

    asyncio.run(send())
    if as_json:
        print_json({"status": "cancel-requested", "id": task_id})
    else:
        console().print(f"Asked the service to cancel {task_id}.")
