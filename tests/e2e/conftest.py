import os
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")
os.environ.pop("DEBUGINFOD_URLS", None)


@pytest.fixture(autouse=True)
def folder(monkeypatch):
    """Each test runs in a new folder that an unprivileged user can write too."""
    with tempfile.TemporaryDirectory(prefix="loadstone-test-") as path:
        os.chmod(path, 0o777)
        monkeypatch.chdir(path)
        yield Path(path)
        os.chdir("/")
