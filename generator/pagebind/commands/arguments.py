"""Options that take several values, as in `--only LinearImpl SELUImpl`."""

from __future__ import annotations

import click


class GreedyCommand(click.Command):
    """Each `multiple=True` option takes every word up to the next option."""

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
