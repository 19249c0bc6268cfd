"""The ``bearingdx`` command. Each module here lists its commands in ``COMMANDS``."""

import io
import sys
import warnings
from importlib import import_module
from pkgutil import iter_modules

import typer

from bearingdx.errors import UserError, is_out_of_memory

app = typer.Typer(
    help="Build the book, run its chapters, train models and diagnose recordings.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # importing rich would double the time that --help takes
)
for module in iter_modules(__path__):
    for command in import_module(f"{__name__}.{module.name}").COMMANDS:
        app.command()(command)


def main() -> None:
    """Run the command line; a user's mistake gets one line, not a traceback."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a file name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        sys.exit(
            "Error: there is not enough memory. Close other programs, or use shorter recordings, "
            "a smaller batch or fewer workers (BEARINGDX_WORKERS)."
        )
