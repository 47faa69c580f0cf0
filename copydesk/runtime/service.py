"""`copydesk serve`: some or all of the roles, until told to stop."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager

from copydesk._log import log
from copydesk.errors import InputError
from copydesk.runtime.intake import Intake
from copydesk.runtime.restarts import Child, supervise
from copydesk.runtime.service_address import claim_address
from copydesk.runtime.settings import Settings
from copydesk.runtime.wiring import ROLES, Wiring, service_routes
from copydesk.storage.files import make_folder
from copydesk.storage.memory import OpenMemory, SqliteMemory


def _check_roles(settings: Settings, roles: Collection[str]) -> None:
    if unknown := sorted(set(roles) - set(ROLES)):
        raise InputError(f"There is no role called {unknown[0]}. The roles are {', '.join(ROLES)}.")
    if set(roles) == set(ROLES):
        return
    if not settings.nats_url:
        raise InputError("Roles that run apart must share a NATS. Set COPYDESK_NATS_URL.")
    if not settings.redis_url and set(roles) - {"lock", "publisher"}:
        raise InputError("Roles that run apart must share a Redis. Set COPYDESK_REDIS_URL.")


@asynccontextmanager
async def open_service(
    settings: Settings, roles: Collection[str] = ROLES, *, open_memory: OpenMemory = SqliteMemory.open
) -> AsyncIterator[list[asyncio.Task[None]]]:
    """Serves while the block runs, and drains on leaving it. Yields each role's task."""
    _check_roles(settings, roles)
    root = settings.data_dir.resolve()
    async with AsyncExitStack() as stack:
        if "supervisor" in roles:
            make_folder(root)
        post_address = None if settings.nats_url else stack.enter_context(claim_address(root))
        wiring = await Wiring.open(
            stack, settings, service_routes(settings), roles, nats_store=root / ".nats"
        )
        children = wiring.actors(root)
        if "supervisor" in roles:
            supervisor = await wiring.supervisor(open_memory, owns_streams=True)
            children.append(
                Child("supervisor", Intake(wiring.nats, supervisor, settings, lambda _: None).run)
            )
        if post_address:
            post_address(wiring.nats_url)
        await wiring.prepare_models()
        running = await stack.enter_async_context(supervise(children, drain_seconds=settings.drain_seconds))
        log.info("ready", roles=[child.name for child in children])
        yield running


async def serve(settings: Settings, roles: Collection[str]) -> None:
    """Until it is cancelled, or a role is past its restart limit."""
    async with open_service(settings, roles) as running:
        try:
            done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        finally:
            log.info("draining")
        done.pop().result()
