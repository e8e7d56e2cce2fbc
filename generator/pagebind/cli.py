"""The `pagebind` command: finds the subcommand and turns bad input into exit status 2."""

from __future__ import annotations

import errno
import importlib
from typing import Any

import click

from pagebind.model.diagnostics import InputError

_MODULES = {
    "generate": "generate",
    "parse": "parse",
    "import": "import_pages",
    "diff": "diff",
    "verify": "verify",
}


class _Subcommands(click.Group):
    """Imports only the subcommand that runs, so that `parse` does not pay for NumPy and Jinja."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = importlib.import_module(f"pagebind.commands.{_MODULES[cmd_name]}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            for diagnostic in error.diagnostics:
                click.echo(f"error: {diagnostic}", err=True)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            cause = f"{error.filename}: {error.strerror}" if error.filename else error
            click.echo(f"error: {cause}", err=True)
        ctx.exit(2)


@click.group("pagebind", cls=_Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="pagebind")
def main() -> None:
    """Turn a library's Javadoc into a typed Python package that runs."""
