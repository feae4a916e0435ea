import os

import pytest

pytest.register_assert_rewrite("program")

from program import facts  # noqa: E402


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def why_no_gpu():
    return facts("devices").get("cuda_unavailable")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and (reason := request.getfixturevalue("why_no_gpu")):
        stop = pytest.fail if os.environ.get("ROWMILL_REQUIRE_GPU") == "1" else pytest.skip
        stop(f"no GPU: {reason}")
    return request.param
