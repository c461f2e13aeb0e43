"""A real scheduler and two worker processes on loopback, each in a folder of its own."""

import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

import flavfit
from flavfit import _dask

pytestmark = pytest.mark.filterwarnings("ignore::flavfit.FitWarning")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PATIENCE = 120


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The client, and the workers' processes by name."""
    address = str(tmp_path_factory.mktemp("dask") / "scheduler.json")
    with ExitStack() as stack:

        def start(module, *arguments):
            line = [sys.executable, "-m", f"distributed.cli.{module}", "--scheduler-file", address, *LOOPBACK]
            process = subprocess.Popen([*line, *arguments], cwd=tmp_path_factory.mktemp(module))
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("dask_scheduler", "--port", "0")
        workers = {
            name: start("dask_worker", "--name", name, "--nthreads", "1", "--no-nanny") for name in "ab"
        }
        client = stack.enter_context(Client(scheduler_file=address, timeout=PATIENCE, set_as_default=False))
        client.wait_for_workers(2, timeout=PATIENCE)
        yield client, workers


def test_every_kind_of_toy_gives_the_numbers_of_one_process(cluster):
    Path("model.yaml").write_text("parameters: {mu: {range: [0, 10]}, b: {range: [0, 10]}}")
    config = {
        "include": "model.yaml",
        "measurements": {
            "sum": {"values": {"mu + b": "3.5 ± 1"}},
            "control": {"values": {"b": "2 ± 0.5"}},
            "other": {"values": {"mu * b": "2 ± 2"}},
        },
        "quantities": {"total": "mu + b"},
        "scans": {
            "sharp": {"over": "total", "range": [1, 6], "points": 6, "method": "plugin", "precision": 0.03},
            "limit": {"over": "mu", "range": [0, 5], "points": 4, "method": "cls", "drop": "other"},
            "plane": {"over": ["mu", "b"], "range": [[0, 5], [1, 3]], "points": 3, "method": "plugin"},
        },
        "hypotheses": {"none": {"fix": {"mu": 0}, "method": "berger_boos"}},
    }
    analysis = flavfit.load(config, luminosity=2)
    counted = flavfit.load(
        {"include": "model.yaml", "measurements": {"n": {"values": {"mu + 1": {"count": 3}}}}}
    )
    Path("model.yaml").unlink()
    for ask in (
        lambda client: analysis.run(toys=500, client=client),
        lambda client: analysis.test("one", fix={"mu": 1}, method="plugin", toys=40_000, client=client),
        lambda client: analysis.scan("total", client=client),
        lambda client: analysis.test("tail", fix={"mu": 4}, client=client),
        lambda client: counted.test("summed", fix={"mu": 0}, client=client),
        lambda client: analysis.coverage("mu", at={"mu": 1}, experiments=20, toys=100, client=client),
        lambda client: analysis.closure("mu", at={"mu": 2}, experiments=200, client=client),
        lambda client: analysis.compare("other", toys=200, client=client),
        lambda client: analysis.fit(toys=200, client=client),
    ):
        assert ask(cluster[0]).to_json() == ask(None).to_json()


def test_a_stopped_run_frees_the_workers_and_keeps_its_toys(cluster):
    client, _ = cluster

    def stop(task, done, total):
        if total == 10**9 and done > 0:
            raise KeyboardInterrupt

    config = {"parameters": {"x": {"range": [-5, 5]}}, "measurements": {"m": {"values": {"x": "0 ± 1"}}}}
    analysis = flavfit.load(config, progress=stop)
    with pytest.raises(KeyboardInterrupt):
        analysis.test(fix={"x": 1}, method="plugin", toys=10**9, client=client, checkpoint="saved.json")
    assert json.loads(Path("saved.json").read_text())["checkpoint"]["ledger"]
    assert not any("flavfit-toys" in key for keys in client.processing().values() for key in keys)
    told = client.run(lambda: any(control.is_stopped() for control in _dask._controls.values()))
    assert list(told.values()) == [True, True]


def test_a_worker_of_another_version_is_refused(cluster, monkeypatch):
    answers = _dask.Cluster.answers

    def from_another_version(self, model, work_units):
        return answers(self, json.dumps({**json.loads(model), "version": "0.0.1"}), work_units)

    monkeypatch.setattr(_dask.Cluster, "answers", from_another_version)
    with pytest.raises(flavfit.Error, match=r"cannot work with flavfit 0\.0\.1"):
        flavfit.load("belle_glw").test("no_interference", method="plugin", toys=10, client=cluster[0])


# Last, since it leaves one worker.
def test_a_worker_killed_in_mid_run_loses_no_toy(cluster, command_record):
    client, workers = cluster
    victim = next(at for at, worker in client.scheduler_info()["workers"].items() if worker["name"] == "a")
    killed_at = []

    def kill_once_busy(task, done, total):
        if not killed_at and done > 0 and any("flavfit-toys" in key for key in client.processing()[victim]):
            workers["a"].kill()
            killed_at.append(done / total)

    glw = flavfit.load("belle_glw", progress=kill_once_busy)
    result = glw.scan("phi3", range=(0, 90), points=31, method="plugin", toys=20_000, client=client)
    assert 0 < killed_at[0] < 1 and len(client.nthreads()) == 1
    line = "scan belle_glw phi3 --range 0:90 --points 31 --method plugin --toys 20000"
    assert result.to_dict() == command_record(line)
