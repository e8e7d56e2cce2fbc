"""`pagebind diff`: list what changed between two releases of the pages."""

from __future__ import annotations

import itertools
import json
from pathlib import Path

import click

from pagebind.classify import classify
from pagebind.commands.arguments import keep_going_option, repository_option
from pagebind.compare import changes, compare
from pagebind.model.api import Api
from pagebind.model.diagnostics import Diagnostic, InputError, raise_if_any
from pagebind.project.coordinates import Published
from pagebind.project.library import library_of
from pagebind.project.locations import Locations
from pagebind.read import Pages


@click.command("diff")
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@keep_going_option
@repository_option
@click.pass_context
def command(
    context: click.Context,
    old: Path,
    new: Path,
    as_json: bool,
    keep_going: bool,
    repositories: tuple[str, ...],
) -> None:
    """List the API changes between two releases.

    OLD and NEW are each a page, a folder, a jar or Maven coordinates. Exits 1 if a change breaks callers.
    """
    releases = Published.among((old, new), repositories).fetched((old, new))
    found = compare(*_read(releases, keep_going))
    click.echo(json.dumps(changes.as_json(found), indent=1) if as_json else "\n".join(changes.as_text(found)))
    context.exit(1 if changes.breaks(found) else 0)


def _read(releases: tuple[Path, ...], keep_going: bool) -> list[Api]:
    """Reads every release before giving up, so that one run reports every bad page."""
    read = []
    faults: list[Diagnostic] = []
    unread: set[str] = set()
    for path in releases:
        pages = Pages([path], keep_going=keep_going)
        try:
            read.append(pages.all())
        except InputError as error:
            faults += error.diagnostics
        unread |= pages.skipped_names
    raise_if_any(faults)
    profile = library_of(itertools.chain(*read), Locations.find()).profile
    # A class whose page one release could not give is neither removed nor added.
    in_both = set.intersection(*({cls.qualified_name for cls in classes} for classes in read))
    return [
        classify((cls for cls in classes if cls.name not in unread or cls.qualified_name in in_both), profile)
        for classes in read
    ]
