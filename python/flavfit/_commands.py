# Generated from the Rust tables of keys. Do not edit, but run `FLAVFIT_BLESS=1 cargo test -p flavfit --lib python_source`.
# ruff: noqa: E501
# fmt: off
"""The questions that an analysis answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack

from numpy.typing import NDArray

from . import _keys
from ._arguments import PathLike, Value
from ._result import Result

if TYPE_CHECKING:
    from distributed import Client

Tables: TypeAlias = dict[str, dict[str, NDArray[Any]]]
"""For each measurement, its columns by name."""


class Commands(ABC):
    """One method for each command that reads a config."""

    @abstractmethod
    def _ask(self, command: str, keys: Mapping[str, Any], client: Client | None = None, checkpoint: PathLike | None = None) -> Result: ...

    @abstractmethod
    def _ask_for_tables(self, command: str, keys: Mapping[str, Any]) -> Tables: ...

    def run(
        self,
        *,
        diagnose: bool | None = None,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
        **keys: Unpack[_keys.RunKeys],
    ) -> Result:
        """Fit, then run every scan, hypothesis, band and figure of the config.

        - `diagnose`: Add leave-one-out pulls, error budgets and indirect predictions.
        - `method`: How Δχ² becomes a p-value; `auto` by default.
        - `toys`: The toys at each point.
        """
        return self._ask("run", {"diagnose": diagnose, **keys}, client, checkpoint)

    def check(
        self,
    ) -> Result:
        """Read and audit the inputs, with no fit."""
        return self._ask("check", {})

    def fit(
        self,
        *,
        toys: int | None = None,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
        **keys: Unpack[_keys.FitKeys],
    ) -> Result:
        """Find every solution, with the goodness of fit and the pulls.

        - `toys`: Also give the goodness of fit by this many toys.
        - `method`: How Δχ² becomes a p-value; `auto` by default.
        """
        return self._ask("fit", {"toys": toys, **keys}, client, checkpoint)

    def scan(
        self,
        *names: str,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
        **keys: Unpack[_keys.ScanKeys],
    ) -> Result:
        """Run one of the config's scans, or scan any one or two parameters or quantities.

        - `names`: A scan of the config, or one or two names.
        - `over`: One or two parameters or quantities.
        - `range`: `[low, high]`, or one such for each name.
        - `points`: The number of points, ends included, or one for each name.
        - `at`: The values to visit, or a list for each name.
        - `levels`: Confidence levels; by default those of 1σ and 2σ.
        - `precision`: The Monte Carlo error wanted on each edge, in the name's unit.
        - `background`: CLs: the value that means no signal; 0 by default.
        - `flat_prior`: Also give the Bayesian upper limit with a flat prior, at this credibility.
        - `only`: Use these measurements alone; `*` matches any text.
        - `drop`: Leave these measurements out; `*` matches any text.
        - `theory_errors`: How this scan treats theory errors, in place of the setting.
        - `label`: What legends call this scan.
        - `method`: How Δχ² becomes a p-value; `auto` by default.
        - `dof`: Degrees of freedom of the asymptotic χ²; by default those that the fit shows.
        - `toys`: The toys at each point.
        - `toy_fits`: Whether a toy's fits search for their lowest minimum.
        - `sampling`: Whether toys are drawn with weights; `auto` by default.
        - `seed`: The seed of these toys.
        - `beta`: Berger–Boos: the probability outside the nuisance region; 0.001 by default.
        """
        return self._ask("scan", {"names": names, **keys}, client, checkpoint)

    def theory(
        self,
        *names: str,
        **keys: Unpack[_keys.TheoryKeys],
    ) -> Result:
        """Compare the treatments of theory errors in one scan: a table and a figure.

        - `names`: A scan of the config, or one or two names.
        - `over`: One or two parameters or quantities.
        - `range`: `[low, high]`, or one such for each name.
        - `points`: The number of points, ends included, or one for each name.
        - `at`: The values to visit, or a list for each name.
        - `levels`: Confidence levels; by default those of 1σ and 2σ.
        - `precision`: The Monte Carlo error wanted on each edge, in the name's unit.
        - `background`: CLs: the value that means no signal; 0 by default.
        - `flat_prior`: Also give the Bayesian upper limit with a flat prior, at this credibility.
        - `only`: Use these measurements alone; `*` matches any text.
        - `drop`: Leave these measurements out; `*` matches any text.
        - `theory_errors`: How this scan treats theory errors, in place of the setting.
        - `label`: What legends call this scan.
        - `method`: How Δχ² becomes a p-value; `auto` by default.
        - `dof`: Degrees of freedom of the asymptotic χ²; by default those that the fit shows.
        - `toys`: The toys at each point.
        - `toy_fits`: Whether a toy's fits search for their lowest minimum.
        - `sampling`: Whether toys are drawn with weights; `auto` by default.
        - `seed`: The seed of these toys.
        - `beta`: Berger–Boos: the probability outside the nuisance region; 0.001 by default.
        """
        return self._ask("theory", {"names": names, **keys})

    def test(
        self,
        name: str | None = None,
        *,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
        **keys: Unpack[_keys.TestKeys],
    ) -> Result:
        """Test one of the config's hypotheses, the one that `fix` gives, or else all of them.

        - `name`: A hypothesis of the config, or a name for the one that `fix` gives.
        - `fix`: Parameters or quantities, and the values to test.
        - `sides`: 1 for the one-sided significance of a discovery; 2 by default.
        - `precision`: The Monte Carlo error wanted on the significance, in σ.
        - `method`: How Δχ² becomes a p-value; `auto` by default.
        - `dof`: Degrees of freedom of the asymptotic χ²; by default those that the fit shows.
        - `toys`: The toys at each point.
        - `toy_fits`: Whether a toy's fits search for their lowest minimum.
        - `sampling`: Whether toys are drawn with weights; `auto` by default.
        - `seed`: The seed of these toys.
        - `beta`: Berger–Boos: the probability outside the nuisance region; 0.001 by default.
        """
        return self._ask("test", {"name": name, **keys}, client, checkpoint)

    def predict(
        self,
        *names: str,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
        **keys: Unpack[_keys.PredictKeys],
    ) -> Result:
        """Give quantities with their profile intervals.

        - `names`: Names or formulas; by default every real quantity.
        - `levels`: Confidence levels; by default those of 1σ and 2σ.
        - `method`: How Δχ² becomes a p-value; `auto` by default.
        """
        return self._ask("predict", {"names": names, **keys}, client, checkpoint)

    def band(
        self,
        name: str,
        **keys: Unpack[_keys.BandKeys],
    ) -> Result:
        """Give a function of a variable with its profile intervals: a table and a figure.

        - `name`: A band of the config, or a formula.
        - `formula`: A function of the parameters and of one variable.
        - `over`: The name of the formula's variable.
        - `range`: The two ends of the variable.
        - `points`: The number of points, ends included; 21 by default.
        - `levels`: Confidence levels; by default those of 1σ and 2σ.
        - `label`: A TeX-style label for the function.
        """
        return self._ask("band", {"name": name, **keys})

    def compare(
        self,
        first: str | Sequence[str],
        second: str | Sequence[str] | None = None,
        *,
        toys: int | None = None,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
    ) -> Result:
        """Test whether two sets of measurements agree.

        - `first`: The measurements of one set; `*` matches any text.
        - `second`: The other set; by default all the rest.
        - `toys`: Also give the p-value by this many toys.
        """
        return self._ask("compare", {"first": first, "second": second, "toys": toys}, client, checkpoint)

    def project(
        self,
        *names: str,
        factors: float | Sequence[float] | NDArray[Any] | None = None,
        of: str | Sequence[str] | None = None,
    ) -> Result:
        """Give errors against luminosity: a table and a figure.

        - `names`: Parameters or quantities.
        - `factors`: Factors on the size of the data; by default 1,2,5,10,20,50,100.
        - `of`: The measurements that grow, by default all; `*` matches any text.
        """
        return self._ask("project", {"names": names, "factors": factors, "of": of})

    def generate(
        self,
        *,
        at: Mapping[str, Value] | None = None,
    ) -> Tables:
        """Simulate one data set, which the command writes into DIR/scans/NAME/generated.

        - `at`: True values, with the others fitted; by default the truth of simulated events, or else the best fit.
        """
        return self._ask_for_tables("generate", {"at": at})

    def closure(
        self,
        *names: str,
        at: Mapping[str, Value] | None = None,
        experiments: int | None = None,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
    ) -> Result:
        """Fit many simulated data sets, and give the bias, the pulls and the coverage.

        - `names`: Parameters or quantities; by default those that the config scans, or else all parameters.
        - `at`: True values, with the others fitted; by default the truth of simulated events, or else the best fit.
        - `experiments`: The data sets to draw. By default 300.
        """
        return self._ask("closure", {"names": names, "at": at, "experiments": experiments}, client, checkpoint)

    def impacts(
        self,
        *names: str,
        groups: Mapping[str, str | Sequence[str]] | None = None,
    ) -> Result:
        """Rank the nuisance parameters by their impact on a result.

        - `names`: Parameters or quantities; by default those that the config scans, or else all parameters.
        - `groups`: Also give the joint impact of these; `*` matches any text.
        """
        return self._ask("impacts", {"names": names, "groups": groups})

    def diagnose(
        self,
        *names: str,
    ) -> Result:
        """Show what drives the fit: leave-one-out pulls, error budgets and indirect predictions.

        - `names`: The names whose error to break down; by default those that the config scans.
        """
        return self._ask("diagnose", {"names": names})

    def coverage(
        self,
        *names: str,
        at: Mapping[str, Value] | Sequence[Mapping[str, Value]],
        method: Literal["auto", "wilks", "plugin", "berger_boos", "cls", "asymptotic_cls"] | Sequence[Literal["auto", "wilks", "plugin", "berger_boos", "cls", "asymptotic_cls"]] | None = None,
        experiments: int | None = None,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
        **keys: Unpack[_keys.CoverageKeys],
    ) -> Result:
        """Count how often each method's interval holds a true point.

        - `names`: The one or two names whose interval is tested.
        - `at`: One true point or several. What it leaves open is profiled.
        - `method`: The methods to compare. By default wilks,plugin.
        - `experiments`: The data sets to draw at each true point. By default 1000.
        - `levels`: Confidence levels; by default those of 1σ and 2σ.
        - `toys`: The toys at each point.
        - `toy_fits`: Whether a toy's fits search for their lowest minimum.
        - `beta`: Berger–Boos: the probability outside the nuisance region; 0.001 by default.
        - `background`: CLs: the value that means no signal; 0 by default.
        - `dof`: Degrees of freedom of the asymptotic χ²; by default those that the fit shows.
        - `sampling`: Whether toys are drawn with weights; `auto` by default.
        - `seed`: The seed of these toys.
        """
        return self._ask("coverage", {"names": names, "at": at, "method": method, "experiments": experiments, **keys}, client, checkpoint)
