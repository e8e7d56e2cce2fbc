"""`pagebind parse`: print what the pages declare."""

from __future__ import annotations

import json
from pathlib import Path

import click

from pagebind.classify import classify
from pagebind.commands.arguments import keep_going_option, repository_option
from pagebind.model import describe
from pagebind.project.coordinates import Published
from pagebind.project.library import library_of
from pagebind.project.locations import Locations
from pagebind.read import Pages


@click.command("parse")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH...")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with annotations and descriptions.")
@keep_going_option
@repository_option
def command(paths: tuple[Path, ...], as_json: bool, keep_going: bool, repositories: tuple[str, ...]) -> None:
    """Print the classes that pages declare.

    Each PATH is a page, a folder, a jar or Maven coordinates.
    """
    classes = Pages(Published.among(paths, repositories).fetched(paths), keep_going=keep_going).all()
    api = classify(classes, library_of(classes, Locations.find()).profile)
    click.echo(
        json.dumps(describe.as_json(api), indent=1) if as_json else "\n".join(describe.as_text(api)).rstrip()
    )
