"""Lets a command take other miners' flags, whose order matters and whose forms typer cannot read."""

import re
import sys
from itertools import dropwhile, pairwise
from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand

from hashrig.cli.flags import POOL_PANEL

if TYPE_CHECKING:
    from hashrig.config.importers.miner_flags import CommandLine

_LINE, _WORDS = "hashrig.command_line", "hashrig.words"


class TakesPastedFlags(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from hashrig.config.importers.miner_flags import FlagError, read_flags

        own: dict[bool, list[str]] = {False: [], True: []}
        for option in self.get_params(ctx):
            if getattr(option, "rich_help_panel", None) != POOL_PANEL:
                own[getattr(option, "is_flag", False)] += option.opts
        try:
            line = ctx.meta[_LINE] = read_flags(args, own[False], own[True])
        except FlagError as error:
            print(f"error: {error}", file=sys.stderr)
            raise typer.Exit(2) from None
        return super().parse_args(ctx, line.own)


def pasted_line(context: typer.Context) -> "CommandLine":
    line: CommandLine = context.meta[_LINE]
    return line


class TakesPastedLine(TyperCommand):
    """For a command whose one argument may be a whole command line, in quotes or not.

    In a line without quotes `-o` names a pool, so only `--output` is left to the command.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        known = {name for option in self.get_params(ctx) for name in option.opts}
        if quoted := [word for word in args if re.match(r"-\S+\s", word)]:
            args = [*(word for word in args if word not in (*quoted, "--")), "--", *quoted]
        elif any(_is_foreign(word, following, known) for word, following in pairwise([*args, ""])):
            start = next(
                (n for n, word in enumerate(args) if word.partition("=")[0] == "--output"), len(args)
            )
            end = start + (1 if "=" in "".join(args[start : start + 1]) else 2)
            words = args[:start] + args[end:]
            ctx.meta[_WORDS] = list(dropwhile(lambda word: word[:1] != "-" or word == "--", words))
            args = [*args[start:end], "LINE"]
        return super().parse_args(ctx, args)


def _is_foreign(word: str, following: str, known: set[str]) -> bool:
    if word == "-o":
        return bool(re.search(r"://|:[0-9]+$", following))
    return word[:1] == "-" and word not in ("-", "--") and not {word.partition("=")[0], word[:2]} & known


def pasted_words(context: typer.Context) -> list[str]:
    """The words of a line that came without quotes, if one did."""
    return list(context.meta.get(_WORDS, ()))
