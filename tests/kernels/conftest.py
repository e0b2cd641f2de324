import pytest

from tests.kernels.trial import device_info


def pytest_generate_tests(metafunc):
    if "path" in metafunc.fixturenames:
        paths = ["fast", "portable"] if device_info().kind == "gpu" else ["fast"]
        metafunc.parametrize("path", [{"path": path} for path in paths], ids=paths, scope="module")


@pytest.fixture
def gpu():
    if device_info().kind != "gpu":
        pytest.skip("needs a GPU")
