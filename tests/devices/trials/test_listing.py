from tests.devices.trials.conftest import as_json
from tests.support import hashrig


def test_devices_marks_those_that_would_mine():
    devices = as_json("devices")["devices"]
    assert [device["index"] for device in devices] == list(range(len(devices)))
    assert devices[0]["default"]
    assert devices[0]["id"] in hashrig("devices").stdout


def test_plugin_list_names_a_broken_plugin_and_lists_the_rest(plugins):
    listed = as_json("plugin", "list")
    algorithms = {algorithm["name"]: algorithm for algorithm in listed["algorithms"]}
    assert {"sha256d", "ethash", "rolling"} <= algorithms.keys()
    assert algorithms["rolling"]["plugin"] == "dial"
    assert [option["name"] for option in algorithms["dial"]["options"]] == ["path", "mode"]
    assert [problem["plugin"] for problem in listed["problems"]] == ["shattered"]
    assert "broken: plugin 'shattered'" in hashrig("plugin", "list").stdout


def test_plugin_source_prints_a_program_of_several_kernels_once():
    from hashrig_plugins.common import kernel_source

    assert hashrig("plugin", "source", "NeoScrypt").stdout == kernel_source("hashrig_plugins.neoscrypt")
