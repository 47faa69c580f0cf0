"""Searches for an SQL query that answers the goal. Each one is really run before it is judged.

The operator names the SQLite database in EXAMPLE_DATABASE, and the catalog's facts describe its tables.
"""

import asyncio
import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from types import MappingProxyType

from pydantic import BaseModel

from copydesk import Earlier, Fault, Message, Recipe
from copydesk_examples import prompts

TIME_LIMIT_SECONDS = 1
_MOST_BYTES_IN_A_VALUE = 100_000
# Read-only mode alone would still allow ATTACH and VACUUM INTO, which write other files.
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


class Query(BaseModel):
    sql: str


def _open_database() -> sqlite3.Connection:
    path = Path(os.environ.get("EXAMPLE_DATABASE", "shop.sqlite")).resolve()
    try:
        database = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
        database.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        # No fault of the candidate's, so it must stop the run and not cost a slot.
        raise Fault("recipe", f"Cannot read {path}: {error}. Set EXAMPLE_DATABASE.") from None
    return database


def _run(sql: str) -> list[str]:
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    with closing(_open_database()) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_BYTES_IN_A_VALUE)
        database.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
        )
        database.set_progress_handler(lambda: time.monotonic() > deadline, 100)
        try:
            rows = sum(1 for _ in database.execute(sql))
        except sqlite3.Error as error:
            too_slow = time.monotonic() > deadline
            return [f"It ran past {TIME_LIMIT_SECONDS} s." if too_slow else f"SQLite refused it: {error}."]
    return [] if rows else ["It returns no rows."]


class SqlQuery(Recipe[Query]):
    candidate_type = Query
    angles = ("direct", "with a join", "with a subquery", "with a common table expression")
    rubric = MappingProxyType({"correctness": 4, "readability": 1})

    def check(self, candidate: Query) -> list[str]:
        return [] if candidate.sql.strip() else ["The query is blank."]

    async def try_out(self, candidate: Query) -> list[str]:
        return await asyncio.to_thread(_run, candidate.sql)

    def identity(self, candidate: dict[str, str]) -> tuple[str, ...]:
        """In SQL, unlike in copy, punctuation matters."""
        return tuple(candidate["sql"].split())

    def generation_prompt(self, slot: int, earlier: Sequence[Earlier[Query]]) -> list[Message]:
        rules = (
            "Write one SQLite SELECT that answers the goal from the catalog's tables, in the angle's style "
            'and unlike any earlier one. Reply in JSON: {"sql": "SELECT ..."}.'
        )
        return prompts.proposing(rules, self, slot, earlier)

    def grading_prompt(self, candidate_id: str, candidate: Query) -> list[Message]:
        return prompts.grading(
            "This query runs. Judge whether it answers the goal.", self, candidate_id, candidate
        )
