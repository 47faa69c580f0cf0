"""Lets clients on this machine find a service that runs on its own private NATS."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from copydesk.errors import Fault
from copydesk.runtime.settings import Settings
from copydesk.storage.files import disk_faults

_ADDRESS = ".service"


@contextmanager
def claim_address(data_dir: Path) -> Iterator[Callable[[str], object]]:
    """Yields a function that posts the URL. The claim also keeps a second private NATS off the same store."""
    with disk_faults(data_dir, _ADDRESS):
        descriptor = os.open(data_dir / _ADDRESS, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Fault(
                "busy", f"A service already runs in {data_dir}. To run several, set COPYDESK_NATS_URL."
            ) from None
        os.ftruncate(descriptor, 0)
        try:
            yield lambda url: os.write(descriptor, url.encode())
        finally:
            os.ftruncate(descriptor, 0)
    finally:
        os.close(descriptor)


def service_url(settings: Settings) -> str:
    if settings.nats_url:
        return settings.nats_url
    path = settings.data_dir / _ADDRESS
    with disk_faults(settings.data_dir, _ADDRESS):
        if path.exists() and (url := path.read_text(encoding="utf-8")):
            return url
    raise Fault(
        "nats", f"No service runs in {settings.data_dir}. Start `copydesk serve`, or set COPYDESK_NATS_URL."
    )
