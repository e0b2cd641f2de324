import json
import re

from hashrig.config.model import Config
from hashrig.config.provenance import shown_values
from hashrig.config.schema import json_schema
from hashrig.config.validation_messages import keys_by_section
from hashrig.config.writing import example, to_yaml
from tests.config.conftest import POOL, REGISTRY
from tests.config.importers.test_sgminer import SAMPLE
from tests.support import ROOT, hashrig

WHOLE_EXAMPLE = re.sub(r"(?m)^( *)# (?=[ -]|[a-z]+:)(?! +hashrig)", r"\1", example())
"""With every commented key switched on."""


def test_init_writes_a_config_that_passes_without_heavy_imports_and_never_overwrites(tmp_path):
    assert hashrig("config", "init", cwd=tmp_path).returncode == 0
    file = tmp_path / "hashrig.yaml"
    assert file.read_text() == (ROOT / "config.example.yaml").read_text()
    checked = hashrig("config", "check", file, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (checked.returncode, checked.stdout) == (0, f"{file} is valid: 1 pool (groestl)\n")
    assert "pydantic" in checked.stderr
    assert not re.search(r"\b(numba|pyopencl)\b", checked.stderr)
    file.write_text("mine")
    again = hashrig("config", "init", file)
    assert (again.returncode, file.read_text()) == (1, "mine")
    assert "already exists" in again.stderr


def test_check_prints_one_line_for_a_mistake(tmp_path):
    (tmp_path / "rig.yaml").write_text(POOL + "    timeot: 5\n")
    result = hashrig("config", "check", "rig.yaml", cwd=tmp_path)
    expected = "error: rig.yaml:5: pools[0].timeot: unknown key; did you mean 'timeout'?\n"
    assert (result.returncode, result.stderr) == (1, expected)


def test_import_then_show_hides_the_secrets(tmp_path):
    file = tmp_path / "rig.yaml"
    result = hashrig("config", "import", SAMPLE, "--output", file)
    assert "left out: gpu-fan: clocks and fans go under devices" in result.stderr
    assert "password: hunter2" in file.read_text()
    shown = hashrig("config", "show", file, "--json").stdout
    assert "hunter2" not in shown
    assert json.loads(shown)["pools"][0] | {"user": "010", "timeout": "90s"} == json.loads(shown)["pools"][0]


def test_the_example_is_true_with_every_key_switched_on(load):
    config = load(WHOLE_EXAMPLE)
    assert (len(config.pools), len(config.devices), config.rig) == (3, 3, "garage-1")
    assert (config.mining, config.heat) == (load(POOL).mining, load(POOL).heat)


def test_what_show_prints_loads_again(load):
    shown = shown_values(load(WHOLE_EXAMPLE), REGISTRY)
    del shown["pools"][1]["proxy"], shown["alerts"]  # Their URLs are hidden.
    assert shown_values(load(to_yaml(shown)), REGISTRY) == shown


def test_schema_prints_the_schema():
    assert json.loads(hashrig("config", "schema").stdout) == json_schema(REGISTRY)


def test_every_key_is_in_the_manual():
    manual = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    keys = {key for keys in keys_by_section(Config).values() for key in keys}
    assert {key for key in keys if not re.search(rf"`(\w+\.)?{key}[`.]", manual)} == set()
