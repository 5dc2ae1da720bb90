import os
import sys

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # Read when Triton is first imported, which PyTorch's compiler does too.


@pytest.fixture(scope="session", autouse=True)
def own_cache_and_data(tmp_path_factory):
    """No test sees the user's cache or data. Without the variable, data lives in the working folder."""
    os.environ["DERAINBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    os.environ.pop("DERAINBENCH_DATA", None)
    os.chdir(tmp_path_factory.mktemp("start"))


@pytest.fixture(autouse=True)
def fresh_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)


@pytest.fixture(autouse=True, scope="module")
def users_modules_forgotten(tmp_path_factory):
    """Two files of tests may each write a module of one name, and workers take files in any order."""
    paths = list(sys.path)
    yield
    sys.path[:] = paths
    for name, module in list(sys.modules.items()):
        spec = getattr(module, "__dict__", {}).get("__spec__")
        if spec and (spec.origin or "").startswith(str(tmp_path_factory.getbasetemp())):
            del sys.modules[name]


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command in this process. Returns its standard output or, with `fails`, its standard error."""
    from derainbench.cli import main

    def run(*arguments, fails=False):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["derainbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        output, errors = capsys.readouterr()
        assert bool(stop.value.code) == fails, (stop.value.code, errors)
        return f"{errors}{stop.value.code}" if fails else output

    return run
