"""Results as arrays, in a notebook, on an axis and in files."""

import base64
import pickle
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import flavfit

pytestmark = pytest.mark.filterwarnings("ignore::flavfit.FitWarning")

RING = r"""
title: <script>alert(1)</script>
parameters:
  x: {range: [-2, 2], label: 'cost in $ & 50%'}
  y: {range: [-3, 3], label: '\bar\eta'}
quantities:
  radius: sqrt(x^2 + y^2)
measurements:
  ring: {values: {radius: 1 ± 0.1}}
  side: {values: {x: 0.5 ± 5, y: 0 ± 5}}
scans:
  plane: {over: [x, y], points: [41, 61]}
  radius: {over: radius, at: [1.2, -1, 0.9, 3], method: plugin, toys: 200, label: '$5'}
  limit: {over: radius, range: [0.5, 1.5], points: 6, method: cls, toys: 200, levels: 0.9, flat_prior: 0.9}
hypotheses:
  far: {fix: {radius: 1.1}, method: plugin, toys: 200}
figures:
  both: {scans: [radius, limit]}
"""


@pytest.fixture(scope="module")
def ring():
    return flavfit.load_yaml(RING).run(diagnose=True)


@pytest.fixture
def ax():
    return FigureCanvasAgg(Figure()).figure.subplots()


def test_a_plane_has_one_dimension_for_each_axis(ring):
    plane = ring.scans["plane"]
    x, y = np.meshgrid(*plane.axes, indexing="ij")
    chi2 = ((np.hypot(x, y) - 1) / 0.1) ** 2 + ((x - 0.5) / 5) ** 2 + (y / 5) ** 2
    np.testing.assert_allclose(plane.delta_chi2, chi2 - ring.fit.chi2, atol=1e-6)
    assert plane.p_value_error.shape == chi2.shape
    assert plane.p_value_is_bound is None


def test_a_missing_number_is_nan(ring):
    scan = ring.scans["radius"]
    assert (scan.status[1], scan.p_value[1]) == ("unreachable", 0)
    assert np.isnan(scan.delta_chi2).tolist() == [False, True, False, False]


def assert_holds(ours, stored, path):
    """Every field of the JSON file is an attribute, with its value."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            fields = ours if isinstance(ours, dict) else vars(ours)
            assert key in fields, f"{path}.{key} is not declared: run python/generate_record.py"
            assert_holds(fields[key], value, f"{path}.{key}")
    elif isinstance(ours, np.ndarray):
        np.testing.assert_array_equal(ours.ravel(), np.array(stored, dtype=ours.dtype).ravel(), path)
    elif isinstance(stored, list):
        for item, value in zip(ours, stored, strict=True):
            assert_holds(item, value, path)
    else:
        assert ours == stored or (stored is None and np.isnan(ours)), path


def test_the_attributes_hold_the_whole_record(ring, average):
    projected = flavfit.load(average, luminosity=2)
    for result in (
        ring,
        projected.predict("x"),
        projected.coverage("x", at={"x": 1}, experiments=5, toys=20),
    ):
        stored = result.to_dict()
        del stored["config"]
        assert_holds(result, stored, "result")


def test_a_notebook_gets_tables_and_figures(ring):
    page = ring._repr_html_()
    assert "<table" in page and "<script" not in page
    images = [base64.b64decode(image) for image in re.findall(r'base64,([^"]+)"', page)]
    assert images and all(ElementTree.fromstring(image).tag.endswith("svg") for image in images)
    assert ring.pictures()["both"]._repr_svg_().encode() == images[0]
    assert ring.warnings and all(warning in repr(ring) for warning in ring.warnings)


def test_saved_files_are_those_of_the_command(command):
    ran = command("scan belle_glw r_B --points 11 --formats svg --out theirs")
    result = flavfit.load("belle_glw").scan("r_B", points=11)
    paths = result.save("ours", formats="svg")
    assert repr(result) == ran.stdout
    assert {path.relative_to("ours") for path in paths} == {
        path.relative_to("theirs") for path in Path("theirs").rglob("[!.]*.*")
    }
    for path in paths:
        # These two also name the command.
        if path.suffix not in (".json", ".html"):
            assert path.read_bytes() == Path("theirs", *path.parts[1:]).read_bytes()
    assert flavfit.load_result(paths[0]).to_json() == result.to_json()
    assert command(f"plot {paths[0]} --formats svg").returncode == 0


def test_a_picture_is_saved_in_the_format_that_its_path_names(ring):
    picture = ring.pictures()["plane"]
    for name, start in [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")]:
        picture.save(name)
        assert Path(name).read_bytes().startswith(start)
    with pytest.raises(flavfit.InputError, match="no format `jpg`"):
        picture.save("a.jpg")
    with pytest.raises(OSError, match="cannot write"):
        ring.save("a.png", formats=[])


def test_a_stored_result_of_format_1_opens(repository):
    (piece,) = flavfit.load_result(repository / "scans/reference").scans["x"].intervals[0].ranges
    assert (piece.low, piece.high) == pytest.approx((1.12, 1.6))


def test_a_region_keeps_its_hole(ring, ax):
    ring.plot("plane", ax=ax, color="blue")
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    centre, inside, outside = (
        pixels[int(y), int(x), 0] for x, y in ax.transData.transform([(0, 0), (0, 1), (0, 2)])
    )
    assert centre == outside == 255 and inside < 200
    assert ax.get_xlabel() == r"cost in \$ & 50%"
    assert ax.get_ylabel() == r"${\bar{\eta}}$"


def test_toys_are_drawn_with_their_bounds_apart(ring, ax):
    ring.plot("radius", ax=ax, log=True)
    (_, points, _), labels = ax.get_legend_handles_labels()
    assert labels == ["Wilks", r"\$5", "Upper bound"]
    assert points.get_xdata().tolist() == [-1, 0.9, 1.2]
    assert [line.get_xdata().tolist() for line in ax.lines if line.get_marker() == "v"] == [[3]]
    ring.plot("limit", ax=ax).legend().figure.canvas.draw()
    assert ax.get_ylabel() == r"CL$_{\mathrm{s}}$"
    with pytest.raises(flavfit.InputError, match="name one of plane, radius, limit"):
        ring.plot(ax=ax)


def test_the_parts_of_a_result_can_be_pickled(ring):
    plane = next(scan for scan in ring.scans.values() if len(scan.axes) == 2)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(plane)).delta_chi2, plane.delta_chi2, strict=True)
    # A pickle of version 0.3 names this class so.
    assert pickle.loads(b"cflavfit._studies\nBand\n.") is flavfit.record.Band
