//! What the user sees: results on standard output; progress, warnings and errors on standard error.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use flavfit_engine::control::{Control, Progress};
use flavfit_input::error::{Error, Result};
use flavfit_input::results::files::exit_between_writes;
use flavfit_output::plot::OutputOptions;
use flavfit_output::record::Record;
use flavfit_output::report;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use super::flags::CommonFlags;
use super::signals::stop_on_signals;
use crate::runs::Outcome;

/// The time between two turns of the spinner, which moves even while no progress is reported.
const SPINNER_TICK: Duration = Duration::from_millis(100);

/// The time between two looks at whether a signal has come.
const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// The exit status for any failure that the input is not to blame for.
pub const FAILED: u8 = 1;

/// The two streams of one call of the command, with the flags that say how much to print.
#[derive(Clone)]
pub struct Terminal {
    pub flags: CommonFlags,
    /// The command as it was typed, one argument an item.
    typed: Vec<String>,
    bar: ProgressBar,
}

impl Terminal {
    pub fn new(flags: CommonFlags, typed: Vec<String>) -> Self {
        // Where standard error is no terminal, indicatif hides the bar itself.
        let bar = if flags.quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        Self { flags, typed, bar }
    }

    /// The folder that files are written beneath.
    pub fn out(&self) -> &Path {
        self.flags.out.as_deref().unwrap_or(Path::new(""))
    }

    /// A handle that moves the progress bar, and that Ctrl-C or a signal to end stops.
    pub fn control(&self) -> Result<Control> {
        let shown = Mutex::new(ShownTask { bar: self.bar.clone(), task: String::new(), total: 0 });
        let control = Control::new(move |progress| {
            shown.lock().unwrap_or_else(PoisonError::into_inner).update(progress)
        });
        if !self.bar.is_hidden() {
            self.bar.set_style(ProgressStyle::default_spinner());
            self.bar.enable_steady_tick(SPINNER_TICK);
        }
        stop_on_signals(&control.stop_flag())
            .map_err(|error| Error::Failed(format!("cannot listen for signals: {error}")))?;
        let terminal = self.clone();
        let watched = control.clone();
        thread::spawn(move || terminal.end_when_stopped(&watched));
        Ok(control)
    }

    /// Ends the process if the work goes on for long after a signal, as it does within one large fit. The toys that are
    /// done are saved first. It returns once nothing else holds the `control`.
    fn end_when_stopped(&self, control: &Control) {
        while control.check().is_ok() && control.is_shared() {
            thread::sleep(SIGNAL_POLL);
        }
        thread::sleep(Control::PATIENCE);
        if !control.is_shared() {
            return;
        }
        match control.abandon() {
            Ok(remark) => remark.iter().for_each(|remark| self.remark(remark)),
            Err(error) => self.fail(&error),
        }
        self.fail(&Error::Interrupted);
        exit_between_writes(FAILED)
    }

    /// Writes to standard output. A reader that has gone, as `head` does, is no fault.
    pub fn print(&self, text: &str) -> Result<()> {
        self.bar.finish_and_clear();
        let mut out = io::stdout().lock();
        match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::write(Path::new("standard output"), error))
            }
            _ => Ok(()),
        }
    }

    /// Prints the summary of a command that gives no record, if `--json` asks for one.
    pub fn print_if_json(&self, summary: &Value) -> Result<()> {
        if self.flags.json { self.print(&format!("{summary:#}\n")) } else { Ok(()) }
    }

    /// Writes a line to standard error.
    fn say(&self, text: &str) {
        self.bar.finish_and_clear();
        // There is nowhere left to report a failure to.
        let _ = writeln!(io::stderr(), "{}", without_control_codes(text));
    }

    /// Says what was done, unless `--quiet` was given.
    pub fn remark(&self, text: &str) {
        if !self.flags.quiet {
            self.say(text);
        }
    }

    pub fn warn(&self, warning: &str) {
        self.say(&format!("warning: {warning}"));
    }

    /// Says what became of the checkpoint, and gives the record.
    pub fn account_for(&self, outcome: Outcome) -> Result<Record> {
        for remark in &outcome.remarks {
            self.remark(remark);
        }
        for warning in &outcome.warnings {
            self.warn(warning);
        }
        outcome.record
    }

    /// Prints an error, or each problem of bad input.
    pub fn fail(&self, error: &Error) {
        let Error::Input(problems) = error else { return self.say(&format!("error: {error}")) };
        let messages: Vec<String> = problems.iter().map(|problem| format!("error: {problem}")).collect();
        self.say(&messages.join("\n\n"));
        if problems.len() > 1 {
            self.say(&format!("\n{} problems", problems.len()));
        }
    }

    /// Enters the command in the record, and prints that as tables or as JSON. The warnings come last, so that they
    /// are read.
    pub fn show(&self, record: &mut Record) -> Result<()> {
        record.command.clone_from(&self.typed);
        let printed = if self.flags.json {
            self.print(&record.to_json())
        } else if self.flags.quiet {
            Ok(())
        } else {
            self.print(&report::text(record))
        };
        for warning in &record.warnings {
            self.warn(warning);
        }
        printed
    }

    /// Shows the record, and writes its files beneath `dir`. Either is done even if the other fails.
    pub fn deliver(&self, mut record: Record, dir: &Path, options: &OutputOptions) -> Result<()> {
        let shown = self.show(&mut record);
        let saved = record.save_and_keep(dir, options)?;
        if let Some(kept) = saved.kept {
            self.remark(&format!("Kept the earlier result as {}", kept.display()));
        }
        self.wrote(&saved.written);
        shown
    }

    /// Names the first file that was written to each folder.
    pub fn wrote(&self, paths: &[PathBuf]) {
        for files in paths.chunk_by(|one, next| one.parent() == next.parent()) {
            let first = files[0].display();
            match files.len() - 1 {
                0 => self.remark(&format!("Wrote {first}")),
                others => self.remark(&format!("Wrote {first} and {others} more beside it")),
            }
        }
    }
}

/// The progress bar, and the task that it stands for.
struct ShownTask {
    bar: ProgressBar,
    task: String,
    total: u64,
}

impl ShownTask {
    fn update(&mut self, progress: Progress) {
        if self.task != progress.task || self.total != progress.total || progress.done == 0 {
            self.begin(progress);
        }
        // The reports of several threads may come out of order.
        self.bar.set_position(progress.done.max(self.bar.position()));
    }

    fn begin(&mut self, progress: Progress) {
        self.task = progress.task.to_owned();
        self.total = progress.total;
        let template = match progress.total {
            0 => "{spinner} {msg}",
            _ => "{spinner} {msg} {wide_bar} {human_pos}/{human_len}, {eta} left",
        };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        self.bar.set_style(style);
        self.bar.set_length(progress.total);
        self.bar.set_position(progress.done);
        self.bar.reset_eta();
        self.bar.set_message(without_control_codes(progress.task));
    }
}

/// Replaces the control characters in `text`, since users' text must not steer the terminal.
fn without_control_codes(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}
