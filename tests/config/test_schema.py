import json
from importlib.metadata import distribution
from pathlib import Path
from typing import get_args

import jsonschema
import pytest
import yaml
from pydantic import SecretStr

from hashrig.algorithm.registry import Registry
from hashrig.config.model import Config
from hashrig.config.schema import json_schema
from hashrig.config.values import FILE_PLACES, SECRET_PLACES
from tests.cli.test_config import WHOLE_EXAMPLE
from tests.config.conftest import POOL
from tests.support import ROOT

SHIPPED = json.loads((ROOT / "config.schema.json").read_text(encoding="utf-8"))
VALIDATOR = jsonschema.Draft202012Validator(SHIPPED)


def facts(schema, path=()):
    """What a schema says of each key, however one release of pydantic or another nests it."""
    if isinstance(schema, dict):
        for key, value in schema.items():
            if key not in ("title", "additionalProperties") or "properties" in schema:
                yield from facts(value, path if key in ("anyOf", "allOf") else (*path, key))
    elif isinstance(schema, list):
        for value in schema:
            yield from facts(value, path)
    else:
        yield path, schema


def test_the_shipped_schema_is_current():
    built_in = Registry(distribution("hashrig").entry_points.select(group="hashrig"))
    assert set(facts(SHIPPED)) == set(facts(json_schema(built_in))), (
        "hashrig config schema > config.schema.json"
    )


def test_it_takes_the_examples_layers_and_references():
    fleet = [file for file in (ROOT / "examples" / "fleet").rglob("*.yaml") if file.name != "inventory.yaml"]
    assert len(fleet) == 7
    layers = [
        "heat: {pause_above: 70}\napi: null",
        "pools+: {name: main, password: null, version_rolling: '${ROLLING}', reconnect_hosts+: a.example}",
        "devices+: [0, {select: all, intensity: '${file:intensity}'}]",
        "profit: {feeds+: [{name: own, interval: 5m}], watts: '${WATTS}'}",
        "algorithms: {ethash: {dataset: '${DATASET}'}}",
    ]
    for text in (WHOLE_EXAMPLE, *layers, *(file.read_text() for file in fleet)):
        VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "mistake",
    [
        "    timeot: 5",
        "    version_rolling: maybe",
        "algorithms: {ethash: {dataset: huge}}",
        "devices: [{intensity: 20}]",
        "heat+: {}",
        "extends: {a: b}",
    ],
)
def test_it_refuses_mistakes(mistake):
    assert not VALIDATOR.is_valid(yaml.safe_load(POOL + mistake))


def places_of(kind, annotation=Config, place=()):
    if annotation is kind:
        yield place
    for name, field in getattr(annotation, "model_fields", {}).items():
        yield from places_of(kind, field.annotation, (*place, name))
    for inner in get_args(annotation):
        yield from places_of(kind, inner, place)


def test_every_secret_and_file_key_is_known_to_flatten():
    short_forms = {("log",)}
    assert (set(places_of(SecretStr)), set(places_of(Path))) == (SECRET_PLACES, FILE_PLACES - short_forms)
