"""Loading and asking: closed forms, and the numbers and messages of the command line."""

import ast
import inspect
import json
import math
import multiprocessing
import pickle
from pathlib import Path

import numpy as np
import pytest

import flavfit
from flavfit import _native

pytestmark = pytest.mark.filterwarnings("ignore::flavfit.FitWarning")


def test_an_average_has_its_closed_form(average):
    analysis = flavfit.load(average)
    fit = analysis.fit().fit
    assert (fit.chi2, fit.ndof) == (pytest.approx(4), 1)
    assert fit.solutions[0].values["x"] == pytest.approx(1.36)

    grid = np.linspace(0.5, 2.5, 9)
    scan = analysis.scan("x", at=grid).scans["x"]
    np.testing.assert_allclose(scan.delta_chi2, ((grid - 1.36) / 0.24) ** 2, atol=1e-9)

    (doubled,) = analysis.predict("2 * x", levels="1 sigma").predictions["2 * x"].intervals[0].ranges
    assert (doubled.low, doubled.high) == pytest.approx((2.24, 3.2))

    assert analysis.test("one", fix={"x": 1}).hypotheses["one"].sigma == pytest.approx(1.5)
    toys = analysis.test("one", fix={"x": 1}, method="plugin", toys=1e4).hypotheses["one"]
    assert toys.p_value == pytest.approx(math.erfc(1.5 / math.sqrt(2)), abs=4 * toys.p_value_error)


@pytest.mark.parametrize(
    ("line", "edits", "ask"),
    [
        ("check belle_glw", {}, lambda glw: glw.check()),
        ("fit belle_glw --set r_B=0.3 --seed 5", {"set": {"r_B": 0.3}, "seed": 5}, lambda glw: glw.fit()),
        ("fit belle_glw --scale syst=0.5", {"scale": {"syst": 0.5}}, lambda glw: glw.fit()),
        ("predict belle_glw R_plus --levels 0.9", {}, lambda glw: glw.predict("R_plus", levels=[0.9])),
        ("diagnose belle_glw r_B", {}, lambda glw: glw.diagnose("r_B")),
        (
            "scan belle_glw phi3 --range 0:30 --points 7 --method plugin --toys 500",
            {},
            lambda glw: glw.scan("phi3", range=(0, 30), points=np.int64(7), method="plugin", toys=500),
        ),
        (
            "test belle_glw no_interference --method berger_boos --toys 100",
            {},
            lambda glw: glw.test("no_interference", method="berger_boos", toys=100, dof=None),
        ),
        (
            "coverage belle_glw phi3 --at phi3=12 --experiments 10 --toys 50",
            {},
            lambda glw: glw.coverage("phi3", at={"phi3": 12}, experiments=10, toys=50),
        ),
    ],
)
def test_the_record_is_that_of_the_command(command_record, line, edits, ask):
    assert ask(flavfit.load("belle_glw", threads=1, **edits)).to_dict() == command_record(line)


def test_a_path_a_text_and_a_dict_agree(average):
    Path("mean.yaml").write_text(json.dumps(average))
    analyses = [
        flavfit.load(Path("mean.yaml")),
        flavfit.load_yaml("include: mean.yaml", name="mean"),
        flavfit.load(average, name="mean"),
        flavfit.load({"include": [Path("mean.yaml")]}, name="mean"),
    ]
    assert {(analysis.name, analysis.fit().fit.chi2) for analysis in analyses} == {
        ("mean", analyses[0].fit().fit.chi2)
    }
    assert flavfit.load(average, drop="second").fit().fit.solutions[0].values["x"] == pytest.approx(1)


def test_a_dict_may_hold_arrays_infinities_and_any_text():
    title = 'a "title", with \\beta, 𝔅 and #: {}'
    config = {
        "title": title,
        "parameters": {
            "x": {"range": (-np.inf, math.inf), "start": np.float32(0), "label": r"\theta"},
            "y": {"range": np.array([-1e-5, 1e22]), "start": 1},
        },
        "measurements": {
            "both": {"values": {"x": "1 ± 1", "y": "2 ± 1"}, "correlation": np.array([[1, 0.6], [0.6, 1]])}
        },
    }
    result = flavfit.load(config).fit()
    assert (result.title, result.variables["x"].label) == (title, r"\theta")
    np.testing.assert_allclose(result.fit.correlation.matrix, [[1, 0.6], [0.6, 1]])


@pytest.mark.parametrize(
    ("line", "ask"),
    [
        ("fit bad.yaml", lambda: flavfit.load("bad.yaml")),
        ("fit bele_glw", lambda: flavfit.load("bele_glw")),
        ("fit belle_glw --drop nothing", lambda: flavfit.load("belle_glw", drop="nothing")),
        ("scan belle_glw phi", lambda: flavfit.load("belle_glw").scan("phi")),
        (
            "scan belle_glw phi3 --method plugn",
            lambda: flavfit.load("belle_glw").scan("phi3", method="plugn"),
        ),
    ],
)
def test_an_error_has_the_message_of_the_command(command, line, ask):
    Path("bad.yaml").write_text(
        "parameters:\n  x: {rnage: [0, 1]}\nmeasurements:\n  m: {values: {x: 1 +- 1}}"
    )
    with pytest.raises(flavfit.InputError) as raised:
        ask()
    ran = command(line)
    assert (ran.returncode, ran.stderr) == (2, f"error: {raised.value}\n")


@pytest.mark.parametrize(
    ("words", "ask"),
    [
        ("did you mean `toys`", lambda config: flavfit.load(config).scan("x", toy=10)),
        ("unknown argument `dorp`", lambda config: flavfit.load(config, dorp="first")),
        ("`set` must map", lambda config: flavfit.load(config, set="x=1")),
        ("cannot use an argument", lambda config: flavfit.load(config, seed=-1)),
        ("type complex", lambda config: flavfit.load(config).scan("x", at=[1j])),
        ("nan", lambda config: flavfit.load(config).scan("x", at=[np.nan])),
        ("one or two", lambda config: flavfit.load(config).scan()),
        ("`threads` must be", lambda config: flavfit.load(config, threads=0).fit()),
        (
            "`experiments` must be",
            lambda config: flavfit.load(config).coverage("x", at={"x": 1}, experiments=0),
        ),
        ("`client` must be", lambda config: flavfit.load(config).scan("x", client="tcp://scheduler")),
    ],
)
def test_bad_arguments_are_named(average, words, ask):
    with pytest.raises(flavfit.InputError, match=words):
        ask(average)


def test_warnings_are_raised_at_the_callers_line():
    with pytest.warns(flavfit.FitWarning, match="does not hold") as caught:
        result = flavfit.load("belle_glw").test("no_interference", method="wilks")
    assert [str(warning.message) for warning in caught] == result.warnings
    assert caught[0].filename == __file__


def test_an_analysis_and_its_result_cross_to_a_forked_process(average):
    Path("mean.yaml").write_text(json.dumps(average))
    analysis = flavfit.load("mean.yaml", drop="first", progress=lambda *_: None)
    Path("mean.yaml").unlink()
    result = analysis.fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(analysis.fit).get(timeout=120).to_json() == result.to_json()
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_the_stub_describes_the_native_module():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def check(owner, nodes):
        defined = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        fields = [node.target.id for node in nodes if isinstance(node, ast.AnnAssign)]
        assert public([*defined, *fields]) == public(dir(owner))
        for name, node in defined.items():
            if isinstance(node, ast.ClassDef):
                check(getattr(owner, name), node.body)
            else:
                arguments = [argument.arg for argument in node.args.args if argument.arg != "cls"]
                function = owner if name == "__new__" else getattr(owner, name)
                assert arguments == list(inspect.signature(function).parameters)

    check(_native, ast.parse((Path(flavfit.__file__).parent / "_native.pyi").read_text()).body)
