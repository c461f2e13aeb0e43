//! The module `flavfit._native`, on which `python/flavfit` builds. Requests and records cross as JSON.

mod analysis;
mod arguments;
mod control;
mod errors;
mod record;
mod threads;
mod workers;

use std::ffi::OsString;

use flavfit_input::config::event_files::{FileColumns, Labels, OTHER_FORMATS, Wanted};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde_json::json;

use arguments::doubles;

/// Runs the `flavfit` command, and gives its exit status.
#[pyfunction]
fn command_line(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| crate::command_line(arguments))
}

/// Has `flavfit._events` read a ROOT file, a Parquet file or arrays. An exception becomes the reason of the failure.
fn read_events(path: &str, wanted: &Wanted) -> Result<FileColumns, String> {
    let read = |py: Python| -> PyResult<FileColumns> {
        let answer = py.import("flavfit._events")?.call_method1("read", (path, json!(wanted).to_string()))?;
        let (columns, headings, sha256): (Vec<(String, PyBackedBytes, Vec<String>)>, _, _) =
            answer.extract()?;
        let mut file = FileColumns { headings, sha256, ..FileColumns::default() };
        for (name, bytes, found_labels) in columns {
            let mut column = doubles(&bytes);
            if let Some(named) = wanted.labels.get(&name) {
                let mut labels = Labels::new(named);
                labels.recode(&mut column, &found_labels);
                file.labels.insert(name.clone(), labels);
            }
            file.columns.insert(name, column);
        }
        Ok(file)
    };
    Python::attach(|py| read(py).map_err(|error| error.value(py).to_string()))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    OTHER_FORMATS.get_or_init(|| read_events);
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<analysis::NativeAnalysis>()?;
    module.add_class::<control::NativeControl>()?;
    module.add_class::<analysis::NativeFunction>()?;
    module.add_class::<record::PyRecord>()?;
    module.add_class::<record::PyPicture>()?;
    module.add_class::<workers::NativeWorker>()?;
    module.add_function(wrap_pyfunction!(command_line, module)?)
}
