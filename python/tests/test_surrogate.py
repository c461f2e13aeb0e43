"""Surrogates of outside theory, against the functions that they stand for."""

import numpy as np
import pytest

import flavfit


def theory(a, b):
    return {"rate": 1e-9 * ((1 + a) ** 2 + b**2), "ratio": a * b / (2 + a**2 + b**2), "line": 3 - a}


def test_the_config_has_the_chi2_of_the_function_with_a_singular_covariance():
    errors, data = np.array([1e-10, 0.02, 0.1]), np.array([2e-9, 0.1, 2.6])
    shift = np.array([2e-10, -0.03, 0.05])
    flavfit.surrogate(theory, {"a": (-1, 2), "b": (0, 1)}).save("t.yaml", covariance=np.outer(shift, shift))
    entries = zip(theory(0, 0), data, errors, strict=True)
    measurements = {name: {"values": {name: f"{value} ± {error}"}} for name, value, error in entries}
    fit = flavfit.load({"include": ["t.yaml"], "measurements": measurements}).fit().fit
    values = fit.solutions[0].values
    pulls = (list(theory(values["a"], values["b"]).values()) - data) / errors
    covariance = np.eye(3) + np.outer(shift / errors, shift / errors)
    assert (fit.ndof, fit.chi2) == (1, pytest.approx(pulls @ np.linalg.solve(covariance, pulls), abs=1e-6))


def test_a_surrogate_that_fails_its_verification_is_refused():
    def wave(x):
        return {"y": np.sin(2 * x)}

    with pytest.raises(flavfit.InputError, match="`y` is off by"):
        flavfit.surrogate(wave, {"x": (-1, 1)})
    assert flavfit.surrogate(wave, {"x": (-1, 1)}, degree=9).deviations["y"] < 2e-4


def test_bad_input_is_refused():
    for function, words in [
        (lambda x: {"y": np.nan}, "finite"),
        (lambda x: {"<y>": x}, "name"),
        (lambda x: x, "dict"),
    ]:
        with pytest.raises(flavfit.InputError, match=words):
            flavfit.surrogate(function, {"x": (0, 1)})
    with pytest.raises(flavfit.InputError, match="indefinite"):
        flavfit.surrogate(lambda x: {"y": x, "z": x}, {"x": (0, 1)}).to_yaml(covariance=[[1, 2], [2, 1]])
