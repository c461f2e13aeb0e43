//! Loading an analysis, and asking it questions.

use std::path::PathBuf;
use std::sync::Arc;

use flavfit_engine::fit::Chi2Function;
use flavfit_engine::runner::Workers;
use flavfit_input::config::{Edits, Portable};
use flavfit_input::error::Result;
use flavfit_input::migrations::upgrade_bundle;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde_json::json;

use super::arguments::{doubles, parse};
use super::control::NativeControl;
use super::errors::exception;
use super::record::PyRecord;
use super::threads::detached;
use super::workers::Cluster;
use crate::analysis::Analysis;
use crate::request::Request;
use crate::runs::LongRun;

/// The native half of `flavfit.Analysis`.
#[pyclass(frozen, name = "Analysis", module = "flavfit._native")]
pub struct NativeAnalysis(Analysis);

impl NativeAnalysis {
    /// A copy that reports to `control`. It shares the best fit.
    fn under(&self, control: &NativeControl) -> Analysis {
        self.0.clone().with_control(control.inner.clone())
    }
}

/// The changes to a config, from the JSON of their keywords.
fn read_edits(json: &str) -> Result<Edits> {
    Edits::from_keys(&parse(json)?)
}

#[pymethods]
impl NativeAnalysis {
    /// Unpickles an analysis from what `__getnewargs__` gave, in this version or an earlier one.
    #[new]
    fn new(py: Python, bundle: &str) -> PyResult<Self> {
        let unpickle = || {
            let mut bundle = parse::<Portable>(bundle)?.into_bundle();
            upgrade_bundle(&mut bundle);
            Analysis::from_bundle(&bundle)
        };
        detached(py, 1, unpickle).map(Self)
    }

    /// The config with its events, so that a copy needs none of its files.
    fn __getnewargs__(&self) -> (String,) {
        (json!(Portable::new(&self.0.bundle)).to_string(),)
    }

    #[staticmethod]
    fn load(py: Python, config: PathBuf, edits: &str) -> PyResult<Self> {
        detached(py, 1, || Analysis::load_with(config, &read_edits(edits)?)).map(Self)
    }

    #[staticmethod]
    fn from_yaml(py: Python, text: &str, name: &str, edits: &str) -> PyResult<Self> {
        detached(py, 1, || Analysis::from_yaml(text, name, &read_edits(edits)?)).map(Self)
    }

    /// Reads the JSON of a dict. `parts` are the dicts within it that stand for files, each after its name.
    #[staticmethod]
    fn from_dict(
        py: Python,
        json: &str,
        name: &str,
        parts: Vec<(String, String)>,
        edits: &str,
    ) -> PyResult<Self> {
        detached(py, 1, || Analysis::from_dict(json, name, &parts, &read_edits(edits)?)).map(Self)
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    /// Answers a request that gives a record. The warnings beside it are about the checkpoint, which is resumed if
    /// it exists.
    fn ask(
        &self,
        py: Python,
        request: &str,
        control: &NativeControl,
        threads: usize,
        checkpoint: Option<PathBuf>,
        cluster: Option<Py<PyAny>>,
    ) -> PyResult<(PyRecord, Vec<String>)> {
        let request = read_request(request).map_err(exception)?;
        let analysis = self.under(control);
        let cluster = cluster.map(|cluster| Arc::new(Cluster::new(cluster, analysis.bundle.clone())));
        let workers = cluster.clone().map(|cluster| cluster as Arc<dyn Workers>);
        let long_run = LongRun { checkpoint, resume: true, workers, ..LongRun::default() };
        let outcome = detached(py, threads, || Ok(analysis.ask_long(&request, long_run)))?;
        if let Some(raised) = cluster.and_then(|cluster| cluster.take_exception()) {
            return Err(raised);
        }
        Ok((PyRecord { inner: outcome.record.map_err(exception)?, stem: request.stem() }, outcome.warnings))
    }

    /// Answers a request that gives tables of data, with the JSON of their columns.
    fn ask_for_tables(
        &self,
        py: Python,
        request: &str,
        control: &NativeControl,
        threads: usize,
    ) -> PyResult<String> {
        let analysis = self.under(control);
        detached(py, threads, || Ok(json!(analysis.ask_for_tables(&read_request(request)?)?).to_string()))
    }

    /// χ² as a function of the parameters.
    fn function(&self, py: Python, control: &NativeControl, threads: usize) -> PyResult<NativeFunction> {
        let analysis = self.under(control);
        detached(py, threads, || Chi2Function::new(analysis.model()?)).map(NativeFunction)
    }
}

/// A request from the JSON of its command's name and its keys.
fn read_request(json: &str) -> Result<Request> {
    let (command, keys): (String, _) = parse(json)?;
    Request::new(&command, &keys)
}

/// The compiled χ² behind `Analysis.chi2` and `Analysis.gradient`.
#[pyclass(frozen, name = "Function", module = "flavfit._native")]
pub struct NativeFunction(Chi2Function);

#[pymethods]
impl NativeFunction {
    /// The name, the lower bound and the upper bound of each parameter.
    fn parameters(&self) -> Vec<(String, f64, f64)> {
        self.0.parameters()
    }

    /// Raises an error if this χ² has no gradient.
    fn check_gradient(&self) -> PyResult<()> {
        self.0.check_gradient().map_err(exception)
    }

    /// χ² and its gradient at `count` points. Arrays cross as the bytes of their rows, which needs no numpy here.
    fn evaluate<'py>(&self, py: Python<'py>, points: &[u8], count: usize) -> Bound<'py, PyBytes> {
        let evaluate = || -> Vec<u8> {
            let coordinates = doubles(points);
            let width = coordinates.len() / count.max(1);
            let values = self.0.evaluate((0..count).map(|row| &coordinates[row * width..][..width]));
            values.into_iter().flat_map(f64::to_ne_bytes).collect()
        };
        PyBytes::new(py, &py.detach(evaluate))
    }
}
