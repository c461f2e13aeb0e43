"""No row of a table in memory vanishes, messages name what the user wrote, and no result is lost."""

import json
import threading
from pathlib import Path

import awkward
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
import uproot

import flavfit
from flavfit._watch import watch

WORKSPACE = {
    "version": "1.0.0",
    "channels": [{"name": "c", "samples": [{"name": "b", "data": [100], "modifiers": []}]}],
    "observations": [{"name": "c", "data": [120]}],
    "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": []}}],
}
SIGNAL = {"name": "s", "data": [10], "modifiers": [{"name": "mu", "type": "normfactor", "data": None}]}
PATCH = [{"op": "add", "path": "/channels/0/samples/0", "value": SIGNAL}]


def config(events, **keys):
    peak = {"yield": "N", "shape": "gaussian(x, mean, 1)"}
    measurement = {"events": events, "observables": {"x": (-50, 50)}, "components": {"peak": peak}}
    parameters = {"N": {"range": (0, 100)}, "mean": {"range": (-9, 9)}}
    return {"parameters": parameters, "measurements": {"m": measurement | keys}}


def best(analysis):
    return analysis.fit().fit.solutions[0].values


def test_a_list_of_files_and_tables_is_one_sample():
    Path("a.csv").write_text("x\n1\n2\n")
    pyarrow.parquet.write_table(pyarrow.table({"x": [3.0]}), "b.parquet")
    sources = ["a.csv", Path("b.parquet"), {"x": np.array([4.0, 5.0])}]
    for analysis in [flavfit.load(config(sources)), flavfit.load(config("no.csv"), events={"m": sources})]:
        assert best(analysis) == pytest.approx({"N": 5, "mean": 3})


def test_cuts_take_booleans_and_text_from_parquet():
    columns = {"x": [1.0, 2, 4, 8], "ok": [True, None, False, True], "mode": ["a", "b", "b", "c"]}
    pyarrow.parquet.write_table(pyarrow.table(columns), "e.parquet")
    events = {"file": "e.parquet", "where": "mode == 'b' or (ok and mode != 'c')"}
    assert best(flavfit.load(config(events))) == pytest.approx({"N": 3, "mean": 7 / 3})
    with pytest.raises(flavfit.InputError, match="entry 1"):
        flavfit.load(config(events | {"where": "ok"}))


@pytest.mark.parametrize(
    ("sides", "words"),
    [
        (["left", "Right"], "entry 1 .* has `Right`"),
        (["left", None], "entry 1 .* has no entry for the category `side`"),
        (np.array(["left", np.nan], dtype=object), "no entry for the category"),
        (np.ma.masked_array(["left", "right"], [False, True]), "no entry for the category"),
        (pyarrow.array(["left", None]).dictionary_encode(), "no entry for the category"),
    ],
)
def test_an_unknown_or_null_category_is_refused(sides, words):
    sources = [{"x": [1.0, 2.0], "side": sides}]
    if isinstance(sides, list | pyarrow.Array):
        pyarrow.parquet.write_table(pyarrow.table(sources[0]), "e.parquet")
        sources.append("e.parquet")
    for events in sources:
        with pytest.raises(flavfit.InputError, match=words):
            flavfit.load(config(events, categories={"side": ["left", "right"]}))


def test_a_jagged_column_is_named():
    jagged = [[1.0, 2.0], [3.0]]
    pyarrow.parquet.write_table(pyarrow.table({"x": jagged}), "e.parquet")
    with uproot.recreate("e.root") as file:
        file.mktree("events", {"x": "var * float64"}).extend({"x": awkward.Array(jagged)})
    for events in ["e.parquet", "e.root", {"x": jagged}]:
        with pytest.raises(flavfit.InputError, match=r"the column `x` .* is jagged"):
            flavfit.load(config(events))


def test_a_workspace_and_its_patch_may_be_dicts():
    whole = json.loads(json.dumps(WORKSPACE))
    whole["channels"][0]["samples"].append(SIGNAL)
    patch_set = {"patches": [{"metadata": {"name": "p"}, "patch": PATCH}]}
    entries = [
        whole,
        {"file": WORKSPACE, "patch": PATCH},
        {"file": WORKSPACE, "patch": [{"file": patch_set, "name": "p"}]},
    ]
    for given in [whole, *({"measurements": {"m": {"workspace": entry}}} for entry in entries)]:
        assert best(flavfit.load(given)) == pytest.approx({"mu": 2})


def test_a_message_names_the_entry_of_a_dict(average):
    with pytest.raises(flavfit.InputError) as raised:
        flavfit.load(average | {"scans": {"x": {"over": "x", "range": [0, "y"]}}})
    assert str(raised.value).startswith('config["scans"]["x"]["range"][1]: ')
    faulty = WORKSPACE | {"observations": [{"name": "c", "data": [-1]}]}
    for given in [faulty, {"measurements": {"m": {"workspace": faulty}}}]:
        with pytest.raises(flavfit.InputError, match=r'^workspace\["observations"\]\[0\]\["data"\]\[0\]: '):
            flavfit.load(given)


def test_save_keeps_the_result_with_more_toys(average):
    analysis = flavfit.load(average)
    for toys in [100, 2000, 300]:
        analysis.test(fix={"x": 1}, method="plugin", toys=toys).save(formats=[])
    (kept,) = Path("scans/analysis/earlier").iterdir()
    assert [test.toys.total for test in flavfit.load_result(kept).hypotheses.values()] == [2000]


def test_an_interrupt_does_not_wait_for_work_that_never_looks_up():
    def interrupt(*_):
        raise KeyboardInterrupt

    released = threading.Event()
    ended = []
    with pytest.raises(KeyboardInterrupt):
        watch(lambda _: ended.append(released.wait(60)), interrupt)
    assert ended == []
    released.set()
