//! One way to write a problem and to ask about it: some files, and the commands to run on them.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use serde_json::Value;

use super::answer::Answer;

pub struct Way {
    /// The name and the text of each file.
    pub files: Vec<(&'static str, String)>,
    pub commands: Vec<String>,
    /// What 1 of the name under study is in the unit that this way uses.
    pub unit: f64,
}

/// What running a way gave.
pub struct Run {
    pub answer: Result<Answer, String>,
    /// The seconds of its slowest command.
    pub seconds: f64,
}

impl Way {
    /// The way with one config, which the `commands` call `model.yaml`.
    pub fn new(config: String, commands: Vec<String>) -> Self {
        Self { files: vec![("model.yaml", config)], commands, unit: 1.0 }
    }

    /// Writes the files into a new `folder`, and runs the commands there.
    pub fn run(&self, folder: &Path) -> Run {
        fs::create_dir(folder).unwrap();
        fs::write(folder.join("commands.txt"), self.commands.join("\n") + "\n").unwrap();
        for (name, text) in &self.files {
            fs::write(folder.join(name), text).unwrap();
        }
        let binary = env::var("FLAVFIT_BINARY").unwrap_or(env!("CARGO_BIN_EXE_flavfit").into());
        let mut seconds: f64 = 0.0;
        let record = |line: &String| {
            let start = Instant::now();
            let words = line.split_whitespace().chain(["--json", "--no-plots", "-j1"]);
            let output = Command::new(&binary).current_dir(folder).args(words).output().unwrap();
            seconds = seconds.max(start.elapsed().as_secs_f64());
            let failure = |_| format!("`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
            serde_json::from_slice::<Value>(&output.stdout).map_err(failure)
        };
        let records: Result<Vec<Value>, String> = self.commands.iter().map(record).collect();
        Run { answer: records.map(|records| Answer::of(&records, self.unit)), seconds }
    }
}
