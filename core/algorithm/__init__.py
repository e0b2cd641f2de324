"""The plugin contract of an algorithm. docs/plugin-reference.md describes it."""

from hashrig.algorithm.chain import Chain
from hashrig.algorithm.dataset import Cache, Dataset, Epoch
from hashrig.algorithm.hooks import hookimpl
from hashrig.algorithm.plan import (
    WORK_GROUP,
    Buffer,
    DoesNotFit,
    Launch,
    Limits,
    Option,
    Plan,
    PlanError,
    PlanRequest,
    Program,
    Setup,
)
from hashrig.algorithm.record import Algorithm, Cost, Settings, lazy
from hashrig.algorithm.vectors import read_vectors
from hashrig.algorithm.work import INVALID, Digest, KnownAnswer, Work, WorkFormat

__all__ = [
    "INVALID",
    "WORK_GROUP",
    "Algorithm",
    "Buffer",
    "Cache",
    "Chain",
    "Cost",
    "Dataset",
    "Digest",
    "DoesNotFit",
    "Epoch",
    "KnownAnswer",
    "Launch",
    "Limits",
    "Option",
    "Plan",
    "PlanError",
    "PlanRequest",
    "Program",
    "Settings",
    "Setup",
    "Work",
    "WorkFormat",
    "hookimpl",
    "lazy",
    "read_vectors",
]
