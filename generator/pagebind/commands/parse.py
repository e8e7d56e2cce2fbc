"""`pagebind parse`: print what the pages declare."""

from __future__ import annotations

import json
from pathlib import Path

import click

from pagebind import describe
from pagebind.classify import classify
from pagebind.read import Pages


@click.command("parse")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH...")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with annotations and descriptions.")
def command(paths: tuple[Path, ...], as_json: bool) -> None:
    """Print the classes that pages declare.

    Each PATH is a page, a folder or a jar.
    """
    api = classify(Pages(paths).all())
    click.echo(
        json.dumps(describe.as_json(api), indent=1) if as_json else "\n".join(describe.as_text(api)).rstrip()
    )
