"""Connects to NATS and Redis. A URL that is set but dead is a fault."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from nats.aio.client import Client as Nats
from nats.errors import Error as NatsError
from pydantic import SecretStr
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from copydesk._log import log
from copydesk.errors import Fault, InputError
from copydesk.runtime.settings import Settings
from copydesk.storage.context import ContextStore


def without_credentials(url: str) -> str:
    return ",".join(re.sub(r"^(\w+://)?.*@|\?.*", r"\1", part) for part in re.split(r",(?=\s*\w+://)", url))


def _reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def _nats_tls(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.nats_tls_ca or settings.nats_tls_cert):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.nats_tls_ca)
        if settings.nats_tls_cert:
            context.load_cert_chain(settings.nats_tls_cert, settings.nats_tls_key)
    except OSError as error:
        raise InputError(f"Cannot load the TLS files for NATS: {error}.") from None
    return context


@asynccontextmanager
async def connect_nats(url: str, settings: Settings) -> AsyncIterator[Nats]:
    """Fails fast at first; once connected, it reconnects for ever."""
    nats, causes, tls = Nats(), [], _nats_tls(settings)
    servers = [server.strip() for server in url.split(",")]

    async def note(error: Exception) -> None:
        if nats.options["max_reconnect_attempts"] < 0:
            log.warning("nats-error", cause=str(error))
        else:
            causes.append(str(error) or type(error).__name__)

    try:
        await nats.connect(
            servers[0] if len(servers) == 1 else servers,
            user=settings.nats_user,
            password=_reveal(settings.nats_password),
            token=_reveal(settings.nats_token),
            tls=tls,
            error_cb=note,
            max_reconnect_attempts=1,
            reconnect_time_wait=0.25,  # type: ignore[arg-type]
            ping_interval=5,
            max_outstanding_pings=3,
        )
    except (NatsError, OSError, ValueError) as error:
        cause = causes[-1] if causes else "the URL is malformed" if isinstance(error, ValueError) else error
        address = without_credentials(url)
        message = f"Cannot connect to NATS at {address} ({cause}). Start it, or check COPYDESK_NATS_URL."
        raise Fault("nats", message, passing=True) from None
    nats.options["max_reconnect_attempts"] = -1
    try:
        if (tls or url.startswith("tls://")) and not nats._server_info.get("tls_required"):
            raise Fault("nats", "TLS is set for NATS, but the server does not require it. Enable it there.")
        yield nats
    finally:
        with suppress(NatsError, OSError):
            async with asyncio.timeout(2):
                await nats.close()


@asynccontextmanager
async def connect_redis(url: str, settings: Settings) -> AsyncIterator[ContextStore]:
    options: dict[str, Any] = {
        "username": settings.redis_user,
        "password": _reveal(settings.redis_password),
        "ssl_ca_certs": settings.redis_tls_ca,
        "ssl_certfile": settings.redis_tls_cert,
        "ssl_keyfile": settings.redis_tls_key,
    }
    given = {name: str(value) for name, value in options.items() if value}
    if any(name.startswith("ssl") for name in given) and not url.startswith("rediss://"):
        raise InputError("TLS files are set for Redis, so COPYDESK_REDIS_URL must start with rediss://.")
    try:
        # No retries: a repeated write could bring back a ticket that was already used.
        pool = BlockingConnectionPool.from_url(url, retry=Retry(NoBackoff(), 0), **given)
    except ValueError:
        raise InputError("COPYDESK_REDIS_URL must look like redis://host:port.", field="redis_url") from None
    redis = Redis.from_pool(pool)
    try:
        contexts = ContextStore(redis)
        await contexts.ping()
        yield contexts
    finally:
        await redis.aclose()
