//! Progress and stopping, across threads.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use flavfit_engine::control::Control;
use pyo3::prelude::*;

use super::errors::exception;

/// Lets one Python thread watch and stop the work of another.
#[pyclass(frozen, name = "Control", module = "flavfit._native")]
pub struct NativeControl {
    pub inner: Control,
    latest: Arc<Mutex<LatestProgress>>,
}

/// The last report of the work, which waits here until Python asks for it.
#[derive(Default)]
struct LatestProgress {
    task: String,
    done: u64,
    total: u64,
}

#[pymethods]
impl NativeControl {
    #[new]
    fn new() -> Self {
        let latest = Arc::<Mutex<LatestProgress>>::default();
        let shared = latest.clone();
        let inner = Control::new(move |progress| {
            *shared.lock().unwrap_or_else(PoisonError::into_inner) =
                LatestProgress { task: progress.task.to_owned(), done: progress.done, total: progress.total };
        });
        Self { inner, latest }
    }

    /// The task, the work that is done, and the total.
    fn progress(&self) -> (String, u64, u64) {
        let latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        (latest.task.clone(), latest.done, latest.total)
    }

    fn stop(&self) {
        self.inner.stop_flag().store(true, Ordering::Relaxed);
    }

    /// The seconds for which stopped work is waited for.
    #[classattr]
    fn patience() -> f64 {
        Control::PATIENCE.as_secs_f64()
    }

    /// Saves the toys of work that will not be waited for.
    fn abandon(&self, py: Python) -> PyResult<()> {
        py.detach(|| self.inner.abandon()).map(drop).map_err(exception)
    }

    fn is_stopped(&self) -> bool {
        self.inner.check().is_err()
    }
}
