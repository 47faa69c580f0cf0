"""The `copydesk` command."""

import io
import sys

import typer

from copydesk.cli import (
    batching,
    checking,
    clients,
    doctoring,
    exporting,
    importing,
    reviewing,
    running,
    serving,
    verifying,
)
from copydesk.cli.console import console, text
from copydesk.cli.outcome import BAD_INPUT, FAULT
from copydesk.errors import CopydeskError, InputError
from copydesk.runtime.logs import configure_logs

_COMMANDS = (
    running.demo,
    running.run,
    verifying.verify,
    checking.check,
    serving.serve,
    clients.submit,
    clients.watch,
    clients.cancel,
    doctoring.doctor,
)


def _write_any_character() -> None:
    """Files and pipes get UTF-8 whatever the locale; a terminal gets escapes for what it cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def main() -> None:
    _write_any_character()
    app = typer.Typer(
        help="Product copy from approved facts: generated, screened, graded and auditable.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for command in _COMMANDS:
        app.command()(command)
    app.command("import")(importing.import_products)
    app.command()(batching.batch)
    app.command()(exporting.export)
    app.command()(reviewing.desk)
    app.command()(reviewing.decide)
    configure_logs(as_json=False)
    try:
        app(prog_name="copydesk")
    except CopydeskError as error:
        console(stderr=True).print(text("Error: ", "bold red") + text(error), soft_wrap=True)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAULT)
