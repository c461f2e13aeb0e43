//! What a running study works with, and the record that it starts from.

use std::sync::Arc;

use flavfit_engine::diagnostics::{self, CheckedPrediction};
use flavfit_engine::fit::{self, FittedModel};
use flavfit_engine::inference::{self, Tables};
use flavfit_engine::likelihood::CompiledModel;
use flavfit_engine::runner::Runner;
use flavfit_engine::scan::Profile;
use flavfit_input::config::{Bundle, Config, Method};
use flavfit_input::error::Result;
use flavfit_input::results::{FORMAT, VERSION};
use flavfit_input::warning::{Warnings, four_digits};
use flavfit_output::record::Record;

use super::conditional::ConditionalFits;
use super::p_values;
use super::plan::Plan;
use super::subsets::SubsetFits;

/// What a study gives.
pub enum Answer {
    Record(Box<Record>),
    Tables(Tables),
}

/// The analysis that a study is asked of, and the place where its toys run.
pub struct StudyContext<'c> {
    /// The model as it was read, before any projection.
    pub compiled: &'c CompiledModel,
    pub bundle: &'c Bundle,
    pub runner: &'c Runner,
    /// Gives the best fit to the data, or to their projection. The search runs only once for an analysis.
    pub best_fit: &'c dyn Fn() -> Result<FittedModel>,
}

/// A record that holds the best fit, and that a study adds its results to.
pub struct Draft {
    pub fitted: FittedModel,
    pub record: Record,
    pub warnings: Warnings,
}

impl Draft {
    /// The record with all the warnings, unless a check has refused it.
    pub fn finish(mut self) -> Result<Answer> {
        self.warnings.check()?;
        self.record.warn(self.warnings);
        Ok(Answer::Record(Box::new(self.record)))
    }
}

impl StudyContext<'_> {
    /// A record with the best fit alone.
    pub fn fit(&self) -> Result<Draft> {
        self.carry_out(&Plan::default())
    }

    /// A record with the best fit and all that `plan` asks for. The conditional fits come first, and the toys last.
    pub fn carry_out(&self, plan: &Plan) -> Result<Draft> {
        let fitted = with_formulas_named((self.best_fit)()?, &plan.predictions.names)?;
        let mut record = self.describe(&fitted.compiled);
        record.projected = self.compiled.config.projection.is_some();

        let mut subsets = SubsetFits::new(fitted);
        let conditional = ConditionalFits::of(plan, &mut subsets)?;
        if conditional.restarts > 0 {
            let note = "A profile found a lower minimum than the first search. \
                        It was adopted, and all results refer to it.";
            record.notes.push(note.into());
        }
        let mut warnings = subsets.whole().compiled.warnings.clone();
        add_best_fit(subsets.whole(), &mut record, &mut warnings)?;
        self.check_goodness(plan, subsets.whole(), &mut record, &mut warnings)?;
        warnings.append(plan.warnings.clone());

        let whole = subsets.whole().compiled.clone();
        for ((name, spec), profile) in plan.scans.iter().zip(conditional.profiles) {
            let task = format!("scan `{name}`");
            let fitted = subsets.for_scan(spec)?;
            record.notes.extend(note_on_solutions_outside(fitted, &profile, &task));
            record.notes.extend(note_on_scale_factors(&fitted.compiled.config, &self.compiled.config, &task));
            let mut scan = p_values::scan(fitted, self.runner, &profile, spec, &task, &mut warnings)?;
            scan.has_own_fit = !Arc::ptr_eq(&fitted.compiled, &whole);
            record.scans.insert(name.clone(), scan);
        }
        let fitted = subsets.into_whole();
        for ((name, spec), fit) in plan.hypotheses.iter().zip(&conditional.hypotheses) {
            let task = format!("hypothesis `{name}`");
            let test = p_values::hypothesis(&fitted, self.runner, fit, spec, &task, &mut warnings)?;
            record.hypotheses.insert(name.clone(), test);
        }
        for (name, profile) in plan.predictions.names.iter().zip(&conditional.predicted) {
            let checked = match profile {
                Some(profile) => Some(CheckedPrediction::of_profile(
                    &fitted,
                    self.runner,
                    profile,
                    plan.predictions.method,
                )?),
                None => CheckedPrediction::of_constant(&fitted, name),
            };
            if let Some(checked) = checked {
                warnings.append(checked.warnings.of(&format!("prediction of `{name}`")));
                record.predictions.insert(name.clone(), checked.prediction);
            }
        }

        // An entry with no scans restyles a picture, whichever command draws that.
        let config = &self.compiled.config;
        let mut figures = plan.figures.clone();
        figures.extend(config.figures.clone().into_iter().filter(|(_, spec)| spec.scans.is_empty()));
        record.figures = fit::figures::figures(config, &figures, &fitted, &record.scans, &mut warnings)?;
        Ok(Draft { fitted, record, warnings })
    }

    /// Has toys check the goodness of fit, unless an asymptotic method was chosen. Projected data test no model, and a
    /// shard's record is thrown away.
    fn check_goodness(
        &self,
        plan: &Plan,
        fitted: &FittedModel,
        record: &mut Record,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let method = plan.method.unwrap_or(self.compiled.config.settings.method);
        if let Some(fit) = &mut record.fit
            && (method == Method::Auto || method.uses_toys())
            && !record.projected
            && !self.runner.is_shard()
        {
            let mut of_toys = Warnings::default();
            inference::calibrate_goodness(fitted, fit, &mut of_toys)?;
            warnings.append(of_toys.of("goodness of fit"));
        }
        Ok(())
    }

    /// A record of the inputs of `compiled`, as they were understood.
    pub fn describe(&self, compiled: &CompiledModel) -> Record {
        let config = &compiled.config;
        let mut record = Record::default();
        record.format = FORMAT;
        record.version = VERSION.to_owned();
        record.name.clone_from(&config.name);
        record.title.clone_from(&config.title);
        record.experiment.clone_from(&config.settings.experiment);
        record.seed = config.settings.seed;
        record.notes = diagnostics::notes(compiled);
        record.variables = diagnostics::variables(compiled);
        record.measurements = diagnostics::inputs(compiled);
        record.config = self.bundle.for_record();
        record.averages.clone_from(&config.averages);
        record.style = config.settings.style.clone();
        record.styles.clone_from(&config.styles);
        record
    }
}

/// Makes a quantity of each of the `predicted` formulas that is not a name yet. It is named by its own text.
fn with_formulas_named(mut fitted: FittedModel, predicted: &[String]) -> Result<FittedModel> {
    let is_new = |text: &&String| !fitted.model().variables().contains_key(*text);
    let formulas: Vec<&String> = predicted.iter().filter(is_new).collect();
    if formulas.is_empty() {
        return Ok(fitted);
    }
    fitted.compiled = Arc::new(fitted.compiled.with_quantities(&formulas)?);
    fitted.tuned()
}

/// Enters the solutions, the goodness of fit, the pulls and the spectra, and checks them.
fn add_best_fit(fitted: &FittedModel, record: &mut Record, warnings: &mut Warnings) -> Result<()> {
    let summary = record.fit.insert(fit::summary(fitted, warnings));
    p_values::allow_for_theory_errors(fitted, summary, &mut record.notes)?;
    diagnostics::check_fit(fitted, summary, warnings, &mut record.notes);
    record.spectra = fit::spectra(fitted, &summary.pulls);
    diagnostics::check_terms_and_spectra(fitted, &record.spectra, warnings);
    Ok(())
}

/// The note that the window of a scan misses good solutions, if it does.
fn note_on_solutions_outside(fitted: &FittedModel, profile: &Profile, task: &str) -> Option<String> {
    if let [x, y] = &profile.axes[..] {
        // A band may cross the window although the fit has stopped outside.
        let is_left_out = profile.leaves_out_best_fit() && !fit::is_arbitrary(fitted, &[&x.name, &y.name]);
        return is_left_out.then(|| format!("The range of {task} leaves out the best fit."));
    }
    let mut places: Vec<String> = profile.solutions_outside().into_iter().map(four_digits).collect();
    places.dedup();
    if places.is_empty() {
        return None;
    }
    if fit::is_arbitrary(fitted, &[&profile.axes[0].name]) {
        return Some(format!("The range of {task} leaves out good solutions on a plateau."));
    }
    Some(format!("The range of {task} leaves out good solutions at {}.", places.join(", ")))
}

/// The note that the `subset` of a scan has other scale factors than the `whole` config, if it has.
fn note_on_scale_factors(subset: &Config, whole: &Config, task: &str) -> Option<String> {
    let of_whole = whole.scale_factors();
    let changed = subset.scale_factors().into_iter().filter(|(formula, factor)| of_whole[formula] != *factor);
    let changed: Vec<String> =
        changed.map(|(formula, factor)| format!("{factor:.2} for `{formula}`")).collect();
    if changed.is_empty() {
        return None;
    }
    Some(format!("The measurements of {task} have scale factors of their own: {}.", changed.join(", ")))
}
