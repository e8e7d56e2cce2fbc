"""`pagebind import`: writes declaration pages."""

from __future__ import annotations

from pathlib import Path

import click

from pagebind.classify import with_needs
from pagebind.commands.arguments import GreedyCommand, keep_going_option
from pagebind.model.diagnostics import Diagnostic, Position
from pagebind.project.library import library_of
from pagebind.project.locations import Locations
from pagebind.read import Pages
from pagebind.read.pages import print_warning
from pagebind.read.store import store_pages, stored_pages


@click.command("import", cls=GreedyCommand)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--only", metavar="CLASS...", multiple=True, help="Just these classes, and all that they need.")
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Where to write.  [default: the library's pages in specs]",
)
@click.option("--prune", is_flag=True, help="Delete the declaration pages in DIR of all other classes.")
@keep_going_option
def command(
    paths: tuple[Path, ...], only: tuple[str, ...], out: Path | None, prune: bool, keep_going: bool
) -> None:
    """Write a declaration page for each class in the pages, folders and jars."""
    pages, locations = Pages(paths, keep_going=keep_going), Locations.find()
    library = library_of(pages.samples(), locations)
    classes = with_needs(pages.select(only), pages.resolve, library.profile) if only else pages.all()
    # A checkout has a folder for each library. Elsewhere, `specs` is what `generate --specs` will be given.
    out = out or (locations.specs / library.name if locations.checkout else Path("specs")) / "pages"
    spared = [stored_pages(out, name) for name in pages.skipped_names]
    if prune and spared and (only or not all(spared)):
        prune = False
        cause = "which classes the pages that were left out declare or need is not known"
        print_warning(Diagnostic(Position("--prune"), f"nothing is deleted: {cause}"))
    changes = store_pages(classes, out, prune=prune, spared=[path for paths in spared for path in paths])
    for path in changes.removed:
        click.echo(f"removed {path}")
    click.echo(
        f"{out}: {changes.written} written, {changes.unchanged} unchanged, {len(changes.removed)} removed"
    )
