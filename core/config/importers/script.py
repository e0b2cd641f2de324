"""Finds a miner's command line in pasted text, a start.bat or a shell script. Nothing in it is run."""

import re
import shlex
import socket
from itertools import dropwhile, takewhile

from hashrig.config.importers.miner_flags import FlagError, is_flag
from hashrig.text import printable

_LONGEST_VALUE = 4096
_NOT_A_COMMAND = re.compile(r"@?(#|::|```|rem\b|echo\b)", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"""@?(?:set\s+|export\s+)?("?)(\w+)=(.*)\1""", re.IGNORECASE)
_VARIABLE = re.compile(
    r"%([A-Za-z_]\w+)%|\$\{(\w+)\}|(?<![\w'])\$([A-Z_][A-Z0-9_]+)\b|\$\((hostname)\)|`(hostname)`"
)
_POOL_FLAG = re.compile(r"\s\W{1,2}(o|P|p|s|e?pool1?|url|server|stratum)[\s=]")
_END_OF_COMMAND = re.compile(r"&&?|\|\|?|;|#|[0-9]?>.*|%\*|\$[@*]")


def words_of(text: str) -> list[str]:
    """The words after the program's name. Raises FlagError unless exactly one line names a pool."""
    text = re.sub(r"[\\^`][ \t]*\n", " ", "\n".join(text.splitlines()))
    text = re.sub("[\u2018\u2019]", "'", re.sub("[\u201c\u201d]", '"', text)).replace("\xa0", " ")
    variables = dict.fromkeys(("hostname", "computername"), socket.gethostname())
    commands = []
    for line in map(str.strip, text.split("\n")):
        if _NOT_A_COMMAND.match(line):
            continue
        if _POOL_FLAG.search(f" {line}"):
            commands.append(line)
        elif found := _ASSIGNMENT.fullmatch(line):
            value = _VARIABLE.sub(lambda used: variables.get(_name(used), used[0]), found[3].strip("\"'"))
            variables[found[2].lower()] = value[:_LONGEST_VALUE]
    if len(commands := list(dict.fromkeys(commands))) != 1:
        raise FlagError(
            f"{len(commands)} lines start a miner; keep only the one to import"
            if commands
            else "found neither a JSON config nor a command line that names a pool"
        )
    words = dropwhile(lambda word: not is_flag(word), split_words(commands[0]))
    return [_filled(word, variables) for word in takewhile(lambda w: not _END_OF_COMMAND.fullmatch(w), words)]


def split_words(line: str) -> list[str]:
    """A backslash is no escape, since Windows paths hold it."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        raise FlagError("the command line has a quote that is never closed") from None


def _name(used: re.Match[str]) -> str:
    return next(filter(None, used.groups())).lower()


def _filled(word: str, variables: dict[str, str]) -> str:
    word = _VARIABLE.sub(lambda used: variables.get(_name(used), used[0]), word[:_LONGEST_VALUE])
    if unknown := _VARIABLE.search(word):
        raise FlagError(
            f"the variable {printable(unknown[0], 40)} is not set in this text; write its value there"
        )
    return word
