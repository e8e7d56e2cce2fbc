"""What the commands' arguments share."""

from __future__ import annotations

import click

keep_going_option = click.option(
    "--keep-going", is_flag=True, help="Warn of each page that cannot be read, and do the rest."
)
repository_option = click.option(
    "--repository",
    "repositories",
    multiple=True,
    metavar="URL|DIR",
    help="Where GROUP:ARTIFACT:VERSION is looked up; may be repeated.  [default: Maven Central]",
)


class GreedyCommand(click.Command):
    """Each `multiple=True` option takes every word up to the next option, as in `--only A B`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [option for option in self.params if isinstance(option, click.Option)]
        greedy = {flag for option in options if option.multiple for flag in option.opts}
        repeated: list[str] = []
        current = ""
        for word in args:
            if word.startswith("-"):
                current = word.partition("=")[0]
            elif current in greedy and repeated[-1] != current:
                repeated.append(current)
            repeated.append(word)
        return super().parse_args(ctx, repeated)
