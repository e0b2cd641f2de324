"""The JSON Schema of one file. A file may be a layer, so little is required and `${...}` fits anywhere."""

from typing import Any

from hashrig.algorithm.registry import Registry
from hashrig.config.merging import AMEND, LISTS, REMOVE
from hashrig.config.model import Config
from hashrig.config.validation_messages import EXTENDS

_Schema = dict[str, Any]

_OPEN = {"$ref": "#/$defs/Open"}
_OWNERS = {(): None, ("profit",): "ProfitConfig", ("pools",): "PoolConfig", ("api",): "ApiConfig"}
_NOTES = ("description", "default", "examples")


def json_schema(registry: Registry) -> _Schema:
    """With the algorithms that are installed here, and their settings."""
    schema = Config.model_json_schema()
    sections, definitions = schema["properties"], schema["$defs"]
    _add_algorithms(schema, registry)
    sections["devices"]["items"] = {"anyOf": [sections["devices"]["items"], {"type": ["string", "integer"]}]}
    sections[EXTENDS] = {
        "description": "The files that this one is laid over, in order, named from this file's folder.",
        "type": ["string", "array"],
        "items": {"type": "string"},
    }
    for path in LISTS:
        owner = definitions.get(_OWNERS[path[:-1]], schema)["properties"]
        items, key = owner[path[-1]]["items"], path[-1]
        forms = {"anyOf": [{"type": "array", "items": items}, items]}
        owner[key] = {"description": owner[key]["description"], **forms}
        owner[key + AMEND] = {"description": f"Changes or adds to the inherited {key}.", **forms}
    for name in ("PoolConfig", "DeviceEntry", "FeedConfig", "CoinConfig"):
        removal = {"description": "Under a key with '+': drop the inherited entry.", "type": "boolean"}
        definitions[name]["properties"][REMOVE] = removal
    for section in (schema, *definitions.values()):
        _loosen(section)
    definitions["Open"] = {
        "description": "null removes an inherited value, and a reference is filled in on the rig.",
        "type": ["null", "string"],
        "pattern": r"\$\{",
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "hashrig config"}


def _add_algorithms(schema: _Schema, registry: Registry) -> None:
    definitions = schema["$defs"]
    for name in ("PoolConfig", "DeviceEntry", "CoinConfig"):
        definitions[name]["properties"]["algorithm"]["examples"] = sorted(registry.algorithms)
    schema["properties"]["algorithms"]["properties"] = settings = {}
    for name, algorithm in registry.algorithms.items():
        if algorithm.settings:
            template = f"#/$defs/{name}.{{model}}"
            own = algorithm.settings.model.model_json_schema(ref_template=template)
            definitions |= {f"{name}.{key}": value for key, value in own.pop("$defs", {}).items()}
            definitions[name] = own
            settings[name] = {"anyOf": [{"$ref": f"#/$defs/{name}"}, _OPEN]}


def _loosen(section: _Schema) -> None:
    if section.get("required") != ["select"]:
        section.pop("required", None)
    for key, rule in section.get("properties", {}).items():
        rule.pop("title", None)
        notes = {note: value for note in _NOTES if (value := rule.pop(note, None)) is not None}
        forms = rule["anyOf"] if rule.keys() == {"anyOf"} else [rule]
        section["properties"][key] = {**notes, "anyOf": [*(f for f in forms if f != {"type": "null"}), _OPEN]}
