"""A task to test with, and ways to look into its directory."""

import json
import sqlite3
from contextlib import closing

GOAL = "Get small teams to try Lantern."
CATALOG = {
    "product": "Lantern",
    "cta": "Try Lantern",
    "facts": [
        {"id": "offline", "text": "works offline"},
        {"id": "export", "text": "exports to PDF"},
        {"id": "share", "text": "shares notes by link"},
    ],
}


def read(path):
    return json.loads(path.read_bytes())


def edit(path, **changes):
    path.write_text(json.dumps(read(path) | changes))


def journal(directory, kind=None):
    with closing(sqlite3.connect(directory / "memory.sqlite")) as database:
        records = [
            json.loads(row[0]) for row in database.execute("SELECT record FROM journal ORDER BY position")
        ]
    return [record for record in records if kind in (None, record["kind"])]


def rewrite_journal(directory, old, new, kind):
    with closing(sqlite3.connect(directory / "memory.sqlite")) as database, database:
        statement = "UPDATE journal SET record = replace(record, ?, ?) WHERE instr(record, ?)"
        assert database.execute(statement, (old, new, f'"kind":"{kind}"')).rowcount


def spent(directory):
    return len(journal(directory, "reserved")) - len(journal(directory, "released"))
