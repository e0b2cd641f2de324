"""The `hooks` section."""

import os
import shlex
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from hashrig.config.values import Duration, Section, Text, one_line, time_between

EVENTS = ("switch", "parked", "stuck")
_SHELL_SIGNS = "|&;<>"


def _words(command: object) -> object:
    if not isinstance(command, str):
        return command
    posix = os.name == "posix"
    try:
        words, as_typed = (
            shlex.split(one_line(command), posix=posix),
            shlex.shlex(command, punctuation_chars=True),
        )
        as_typed.commenters, as_typed.whitespace_split = "", True
        needs_a_shell = any(not token.strip(_SHELL_SIGNS) for token in as_typed)
    except ValueError as error:
        raise ValueError(f"is no command: {str(error).lower()}") from None
    if needs_a_shell:
        raise ValueError("no shell runs this, so | & ; < > mean nothing; use a script, or sh -c '...'")
    return words if posix else [word.strip('"') for word in words]


def _has_program(words: tuple[str, ...]) -> tuple[str, ...]:
    if not (words and words[0].strip()):
        raise ValueError("names no program")
    return words


_Command = Annotated[
    tuple[Text, ...],
    BeforeValidator(_words, json_schema_input_type=list[Text] | str),
    AfterValidator(_has_program),
]


class HooksConfig(Section):
    """The operator's own commands. Each is a line or a list of words, and gets its facts as variables."""

    switch: _Command | None = None
    """Runs when a card has changed its pool or algorithm."""
    parked: _Command | None = None
    """Runs when a card is parked."""
    stuck: _Command | None = None
    """Runs when a card's worker cannot be killed, because it is stuck in the driver."""
    timeout: Annotated[Duration, time_between(0.1, 3600)] = 30.0
    """A command that takes longer is killed."""
