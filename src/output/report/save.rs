//! The files of a run.

use std::path::{Path, PathBuf};

use flavfit_input::error::Result;
use flavfit_input::results::earlier;
use flavfit_input::results::files::{FileNames, file_name, write_set_after};

use super::{csv, html};
use crate::plot::{OutputOptions, Picture, picture_files};
use crate::record::Record;

/// The outcome of saving a record.
pub struct Saved {
    /// The files that were written, with the JSON file first.
    pub written: Vec<PathBuf>,
    /// The new path of the record that was there before, if it has been kept.
    pub kept: Option<PathBuf>,
}

impl Record {
    /// Writes the result, its tables and its report into `dir/scans/NAME/`, and its figures into
    /// `dir/plots/NAME/`. Gives the paths, that of the JSON file first.
    ///
    /// No file is replaced until all the new ones are on the disk. A record that answers another question, or holds
    /// more toys, moves to `dir/scans/NAME/earlier/`.
    pub fn save(&self, dir: &Path, options: &OutputOptions) -> Result<Vec<PathBuf>> {
        Ok(self.save_and_keep(dir, options)?.written)
    }

    /// Does what [`Record::save`] does, and also says where an earlier record has gone.
    #[doc(hidden)]
    pub fn save_and_keep(&self, dir: &Path, options: &OutputOptions) -> Result<Saved> {
        let pictures = if options.plots { self.checked_pictures(options)? } else { Vec::new() };
        let (mut files, figure_files) = rayon::join(
            || self.data_files(&pictures, dir, options),
            || picture_files(&pictures, dir, &self.name, options),
        );
        files.extend(figure_files?);
        let path = files[0].0.clone();
        let mut kept = None;
        let written = write_set_after(files, || {
            if path.is_file() && !Self::load(&path).is_ok_and(|old| self.supersedes(&old)) {
                kept = Some(earlier::keep(&path)?);
            }
            Ok(())
        })?;
        Ok(Saved { written, kept })
    }

    /// Whether this record answers the same question as `old`, with at least as many toys in each part.
    fn supersedes(&self, old: &Self) -> bool {
        let [toys, old_toys] = [self, old].map(Self::toys_by_part);
        let is_same_question = (&self.question, &self.version, self.seed, &self.config)
            == (&old.question, &old.version, old.seed, &old.config);
        // The record of an earlier version does not say what its question was.
        let is_known = !self.question.is_empty() || self == old;
        is_same_question
            && is_known
            && toys.len() == old_toys.len()
            && toys.iter().zip(old_toys).all(|(new, old)| *new >= old)
    }

    fn toys_by_part(&self) -> Vec<u64> {
        let of_scans = self.scans.values().map(|scan| &scan.toys);
        let summaries = of_scans.chain(self.hypotheses.values().map(|test| &test.toys));
        let of_fit = self.fit.as_ref().and_then(|fit| fit.toys.as_ref());
        let p_values = [of_fit, self.comparison.as_ref().and_then(|comparison| comparison.toys.as_ref())];
        let mut toys: Vec<u64> =
            summaries.map(|summary| summary.as_ref().map_or(0, |summary| summary.total)).collect();
        toys.extend(p_values.map(|p_value| p_value.map_or(0, |p_value| p_value.toys)));
        toys.extend(self.closure.iter().map(|closure| closure.experiments));
        toys
    }

    /// The path and the bytes of each file in `dir/scans/NAME/`.
    fn data_files(
        &self,
        pictures: &[Picture],
        dir: &Path,
        options: &OutputOptions,
    ) -> Vec<(PathBuf, Vec<u8>)> {
        let folder = dir.join("scans").join(file_name(&self.name));
        let path = |name: &str, extension: &str| {
            folder.join(format!("{}.{extension}", file_name(&options.prefixed(name))))
        };
        let mut files = vec![
            (folder.join(file_name(&options.stem) + ".json"), self.to_json().into_bytes()),
            (path("report", "html"), html::page(self, pictures).into_bytes()),
            (path("tables", "md"), self.to_markdown().into_bytes()),
            (path("tables", "tex"), self.to_latex().into_bytes()),
        ];
        let mut names = FileNames::default();
        for (name, bytes) in csv::files(self) {
            files.push((path(&names.claim(name), "csv"), bytes));
        }
        files
    }
}
