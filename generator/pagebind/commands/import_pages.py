"""`pagebind import`: writes declaration pages."""

from __future__ import annotations

from pathlib import Path

import click

from pagebind.classify import with_needs
from pagebind.commands.arguments import GreedyCommand
from pagebind.locations import Locations
from pagebind.read import Pages
from pagebind.read.store import store_pages


@click.command("import", cls=GreedyCommand)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--only", metavar="CLASS...", multiple=True, help="Just these classes, and all that they need.")
@click.option(
    "--out", metavar="DIR", type=click.Path(path_type=Path), help="Where to write.  [default: specs/pages]"
)
@click.option("--prune", is_flag=True, help="Delete the declaration pages in DIR of all other classes.")
def command(paths: tuple[Path, ...], only: tuple[str, ...], out: Path | None, prune: bool) -> None:
    """Write a declaration page for each class in the pages, folders and jars."""
    pages = Pages(paths)
    classes = with_needs(pages.select(only), pages.resolve) if only else pages.all()
    out = out or (Locations.find().checkout or Path()) / "specs" / "pages"
    changes = store_pages(classes, out, prune=prune)
    for path in changes.removed:
        click.echo(f"removed {path}")
    click.echo(
        f"{out}: {changes.written} written, {changes.unchanged} unchanged, {len(changes.removed)} removed"
    )
