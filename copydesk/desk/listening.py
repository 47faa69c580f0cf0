"""Feeds the list from the progress events of whatever service or batch is at work."""

import asyncio
from contextlib import suppress

from nats.aio.msg import Msg

from copydesk._log import log
from copydesk.desk.index import Index
from copydesk.errors import CopydeskError
from copydesk.messages import subjects
from copydesk.messages.bus import nats_faults
from copydesk.messages.events import EVENT
from copydesk.runtime.connections import connect_nats
from copydesk.runtime.service_address import posted_url
from copydesk.runtime.settings import Settings

_LOOK_AGAIN_SECONDS = 1


async def listen(index: Index, tenant: str | None, settings: Settings) -> None:
    async def hear(message: Msg) -> None:
        with suppress(ValueError):
            index.hear(subjects.last_two(message.subject)[0], EVENT.validate_json(message.data))

    def current_url() -> str | None:
        return settings.nats_url or posted_url(settings.data_dir)

    while True:
        try:
            if url := current_url():
                async with connect_nats(url, settings) as nats:
                    with nats_faults():
                        await nats.subscribe(subjects.events(tenant or "*", "*"), cb=hear)
                    # A private NATS goes with its batch, and the next one has another address.
                    while current_url() == url:
                        await asyncio.sleep(_LOOK_AGAIN_SECONDS)
        except CopydeskError as error:
            log.warning("events-unavailable", cause=str(error))
        await asyncio.sleep(_LOOK_AGAIN_SECONDS)
