"""The `copydesk` command."""

import sys

import typer

from copydesk.cli import clients, doctoring, running, serving, verifying
from copydesk.cli.console import console, text
from copydesk.cli.outcome import BAD_INPUT, FAULT
from copydesk.errors import CopydeskError, InputError
from copydesk.runtime.logs import configure_logs

_COMMANDS = (
    running.demo,
    running.run,
    verifying.verify,
    serving.serve,
    clients.submit,
    clients.watch,
    clients.cancel,
    doctoring.doctor,
)


def main() -> None:
    app = typer.Typer(
        help="Product copy from approved facts: generated, screened, graded and auditable.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for command in _COMMANDS:
        app.command()(command)
    configure_logs(as_json=False)
    try:
        app(prog_name="copydesk")
    except CopydeskError as error:
        console(stderr=True).print(text("Error: ", "bold red") + text(error), soft_wrap=True)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAULT)
