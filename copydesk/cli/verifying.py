"""`copydesk verify`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from copydesk.cli import options as flag
from copydesk.cli.console import console, print_json, text
from copydesk.cli.outcome import FAULT
from copydesk.storage.verify import verify as verify_task


def verify(
    directory: Annotated[Path, Argument(metavar="DIR", help="The task's directory.")],
    as_json: flag.AsJson = False,
) -> None:
    """Recheck a task from its files alone, with no server and no model."""
    found = verify_task(directory)
    if as_json:
        print_json(
            {
                "ok": not found.problems,
                "status": found.status,
                "problems": [asdict(p) for p in found.problems],
            }
        )
    elif found.progress and not found.problems:
        checked = f"{len(found.progress.files) + len(found.progress.published or ())} files match the record"
        console().print(text(f"Verified {directory}: {checked}. The task's status is {found.status}."))
    for problem in found.problems:
        console(stderr=True).print(text(problem, "red"), soft_wrap=True)
    raise Exit(FAULT if found.problems else 0)
