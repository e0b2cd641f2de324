import pytest

from tests.config.conftest import POOL


@pytest.mark.parametrize(
    ("size", "count"), [("10MB", 10 << 20), ("1.5 GiB", 3 << 29), ("64k", 65536), ("2000", 2000)]
)
def test_sizes_and_a_relative_file(load, tmp_path, size, count):
    log = load(f"{POOL}log: {{file: logs/rig.log, max_size: {size}}}").log
    assert (log.file, log.max_size, log.keep) == (tmp_path / "logs" / "rig.log", count, 5)


def test_a_file_name_alone_will_do(load, tmp_path):
    assert load(f"{POOL}log: rig.log").log.file == tmp_path / "rig.log"


@pytest.mark.parametrize("size", ["10", "1.000MB", "'1,5MB'", "ten", "-5MB"])
def test_a_size_that_is_unclear_is_refused(refusal, size):
    assert "log.max_size: expected a size" in refusal(f"{POOL}log: {{file: a, max_size: {size}}}")
