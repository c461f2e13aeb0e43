//! How a caller watches a long calculation, and stops it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use flavfit_input::error::{Error, Result};

/// How far one task has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being done, such as `scan phi3: toys`.
    pub task: &'a str,
    /// The units of work that are done.
    pub done: u64,
    /// The units of work in the whole task, or 0 if that is not known.
    pub total: u64,
}

/// A function that is told of progress.
type Listener = dyn Fn(Progress) + Send + Sync;

/// A function that saves what is done of some work, from another thread. It may have a remark for the user.
type Rescue = dyn FnOnce() -> Result<Option<String>> + Send;

/// A handle on running work. Clones share one stop flag.
#[derive(Clone, Default)]
pub struct Control {
    stop: Arc<AtomicBool>,
    listener: Option<Arc<Listener>>,
    rescue: Arc<Mutex<Option<Box<Rescue>>>>,
}

/// The time for which a rescue stands ready. It ends when this is dropped.
#[doc(hidden)]
pub struct RescueGuard(Control);

impl Drop for RescueGuard {
    fn drop(&mut self) {
        self.0.replace_rescue(None);
    }
}

impl Control {
    /// How long a caller waits for stopped work to end by itself, before it abandons it.
    #[doc(hidden)]
    pub const PATIENCE: Duration = Duration::from_millis(400);

    /// A handle that reports progress to `listener`, from any thread.
    pub fn new(listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..Self::default() }
    }

    /// The flag that stops the work. Setting it makes the work end soon, with [`Error::Interrupted`].
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.stop.clone()
    }

    /// Says what to do if the caller abandons the work.
    #[doc(hidden)]
    pub fn on_abandon(
        &self,
        rescue: impl FnOnce() -> Result<Option<String>> + Send + 'static,
    ) -> RescueGuard {
        self.replace_rescue(Some(Box::new(rescue)));
        RescueGuard(self.clone())
    }

    /// Saves what can be saved of work that the caller will not wait for, and gives any remark on that.
    #[doc(hidden)]
    pub fn abandon(&self) -> Result<Option<String>> {
        self.replace_rescue(None).map_or(Ok(None), |rescue| rescue())
    }

    fn replace_rescue(&self, rescue: Option<Box<Rescue>>) -> Option<Box<Rescue>> {
        std::mem::replace(&mut self.rescue.lock().unwrap_or_else(PoisonError::into_inner), rescue)
    }

    /// Whether this handle has a clone, as it has while any work is under it.
    #[doc(hidden)]
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.rescue) > 1
    }

    /// Reports progress, and fails if the work should stop.
    #[doc(hidden)]
    pub fn report(&self, task: &str, done: u64, total: u64) -> Result<()> {
        if let Some(listener) = &self.listener {
            listener(Progress { task, done, total });
        }
        self.check()
    }

    /// Fails if the work should stop.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}
