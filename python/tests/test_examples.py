"""The manual's Python, and the commands in the job files of the batch systems."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import flavfit


@pytest.mark.filterwarnings("ignore::flavfit.FitWarning")
def test_the_manual_runs(repository):
    text = "".join((repository / f"docs/{page}.md").read_text() for page in ("python", "likelihoods"))
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)
    names = {}
    for block in blocks:
        exec(block, names)
    assert isinstance(names["result"], flavfit.Result)


@pytest.fixture
def job_file(repository):
    """Its text, with few points and toys."""
    return lambda name: re.sub(
        r"--points .* --toys \d+",
        "--points 3 --method plugin --toys 16",
        (repository / "examples/cluster" / name).read_text(),
    )


@pytest.fixture
def shell(program):
    def run(script, **variables):
        path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(["sh", "-ec", script], env={**os.environ, "PATH": path, **variables}, check=True)

    return run


def merged_toys():
    return json.loads(Path("glw/scans/belle_glw/scan_phi3.json").read_text())["scans"]["phi3"]["toys"]


def test_the_slurm_jobs_make_a_whole_run(job_file, shell):
    script = job_file("shards.sbatch")
    for index in range(1, 1 + int(re.search(r"--array=1-(\d+)", script)[1])):
        shell(script, SLURM_ARRAY_TASK_ID=str(index), SLURM_CPUS_PER_TASK="1")
    shell(job_file("merge.sbatch"))
    assert merged_toys()["per_point"] == 16


def test_the_htcondor_jobs_make_a_whole_run(job_file, shell):
    text = job_file("shards.sub")
    arguments = re.search(r"^arguments *= *(.*)", text, re.M)[1]
    for index in re.search(r"^queue K in (.*)", text, re.M)[1].split():
        shell("flavfit " + arguments.replace("$(K)", index))
    shell("mkdir glw; mv shard_*/ glw; flavfit merge glw --no-plots")
    assert merged_toys()["per_point"] == 16
