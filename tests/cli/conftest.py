from tests.config.conftest import files, load  # noqa: F401
