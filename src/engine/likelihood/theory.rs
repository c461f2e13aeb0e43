//! The part of each theory error in χ², and the biases that they stand for.

use flavfit_input::config::{
    Config, ErrorSource, Measurement, Role, SourceCorrelation, TheoryErrors, TheoryVolume, quoted,
};
use flavfit_input::error::Problem;
use indexmap::IndexMap;

use super::model::Model;
use super::whitening::ErrorSide;
use crate::formula::Expr;
use crate::linalg::eigen;

/// Gives every theory error the role that the settings ask for. Gives the note that says so, or the problems.
pub fn assign_roles(config: &mut Config, problems: &mut Vec<Problem>) -> Option<String> {
    let treatment = config.settings.theory_errors();
    let settings = config.settings.theory.clone();
    let is_cube = settings.theory_volume == Some(TheoryVolume::Cube);
    let mut has_theory_errors = false;
    for measurement in config.measurements.values_mut() {
        for source in &mut measurement.errors {
            let Some(gaussian) = &source.theory else { continue };
            has_theory_errors = true;
            if let Role::Gaussian(Some(correlation)) = gaussian
                && (treatment == TheoryErrors::Rfit || (is_cube && treatment.has_own_p_value()))
            {
                let message = format!(
                    "the theory error {} has a matrix, which does not say how far its biases reach together",
                    quoted(&source.name)
                );
                let help = "split it into named sources that are `full` or uncorrelated, or use `theory_errors: nuisance` with the ball";
                problems.push(correlation.place().problem(message).help(help));
            }
            source.centred_range = match treatment {
                TheoryErrors::Gaussian => None,
                // The truth of Asimov data lies in the middle of every range.
                _ if source.is_projected => Some(0.0),
                // The distribution of Δχ² under a bias is known only for a statistic that treats both sides alike.
                TheoryErrors::Nuisance => Some(settings.range()),
                TheoryErrors::Adaptive => Some(1.0),
                TheoryErrors::Rfit | TheoryErrors::External => None,
            };
            source.role = match (treatment, gaussian) {
                (TheoryErrors::External, _) => Role::External,
                (TheoryErrors::Rfit, Role::Gaussian(_)) => Role::Rfit,
                _ => gaussian.clone(),
            };
        }
        problems.extend(value_with_only_external_errors(measurement));
    }
    let volume = if is_cube { "cube" } else { "ball" };
    let range = settings.range();
    let note = match treatment {
        TheoryErrors::Rfit if range == 1.0 => return None,
        TheoryErrors::Rfit => format!("Theory ranges are {range} times their errors."),
        TheoryErrors::Gaussian => {
            "Theory errors are treated as Gaussian, and added in quadrature.".to_owned()
        }
        TheoryErrors::Nuisance => format!(
            "Theory errors are fixed biases within a {volume} of {range} times their size; the largest p-value counts."
        ),
        TheoryErrors::Adaptive => format!(
            "Theory errors are fixed biases within a {volume} that grows with the significance; the largest p-value counts."
        ),
        TheoryErrors::External => format!(
            "Theory errors stay out of the fit; results are the envelope over biases within a {volume} of {range} times their size."
        ),
    };
    has_theory_errors.then_some(note)
}

/// The problem of the first value that would have no error left in the fit.
fn value_with_only_external_errors(measurement: &Measurement) -> Option<Problem> {
    let has_only_external = |&row: &usize| {
        let sources =
            || measurement.errors.iter().filter(|source| source.plus[row] != 0.0 || source.minus[row] != 0.0);
        sources().next().is_some() && sources().all(|source| matches!(source.role, Role::External))
    };
    let value = &measurement.values[(0..measurement.values.len()).find(has_only_external)?];
    let message =
        format!("{} has only theory errors, which `external` leaves out of the fit", quoted(&value.name));
    Some(value.place.problem(message).help("give it a statistical error, or use `theory_errors: nuisance`"))
}

/// How one theory error moves some data.
pub type Bias = Vec<BiasShift>;

/// How one theory error moves one datum.
pub struct BiasShift {
    /// The place of the datum in a data set.
    pub place: usize,
    /// How far the truth may lie below the datum, and above.
    errors: [f64; 2],
    /// The share of the error that this bias makes. It is negative if the datum moves against the bias.
    share: f64,
    /// Whether the errors are shares of the datum's mean.
    is_relative: bool,
}

impl BiasShift {
    /// The shift by the whole error that a `source` gives one `row`.
    fn whole(place: usize, source: &ErrorSource, row: usize) -> Self {
        let [minus, plus] = source.fitted_sides(row);
        let (errors, share) = if minus + plus < 0.0 { ([-plus, -minus], -1.0) } else { ([minus, plus], 1.0) };
        Self { place, errors, share, is_relative: false }
    }

    /// The shift by one `side` of the error, if the data have these `means`.
    pub fn at(&self, means: &[f64], side: ErrorSide) -> f64 {
        self.share * side.of(self.errors) * self.unit(means)
    }

    /// This bias's part of the distance from the datum up to the middle of its error. The squared shares of all biases
    /// of one error add up to 1.
    pub fn middle(&self, means: &[f64]) -> f64 {
        let [below, above] = self.errors;
        self.share.powi(2) * 0.5 * (above - below) * self.unit(means)
    }

    fn unit(&self, means: &[f64]) -> f64 {
        if self.is_relative { means[self.place] } else { 1.0 }
    }
}

/// The independent biases of a model that has no theory ranges.
pub fn biases(config: &Config, model: &Model) -> Vec<Bias> {
    let mut biases: Vec<Bias> = Vec::new();
    let mut shared = IndexMap::<&str, Bias>::new();
    for (measurement, places) in config.measurements.values().zip(places_by_measurement(config, model)) {
        for source in &measurement.errors {
            let rows = || (0..places.len()).filter(|&row| source.plus[row] + source.minus[row] != 0.0);
            let whole = |row: usize| BiasShift::whole(places[row], source, row);
            match &source.theory {
                Some(Role::Shared { nuisance, relative }) => {
                    let shifts = rows().map(|row| BiasShift { is_relative: *relative, ..whole(row) });
                    shared.entry(nuisance).or_default().extend(shifts);
                }
                Some(Role::Gaussian(Some(SourceCorrelation::Matrix(correlation)))) => {
                    // The ball is the same for every square root of the matrix.
                    let (eigenvalues, vectors) = eigen(&correlation.matrix).unwrap_or_default();
                    for (&eigenvalue, vector) in eigenvalues.iter().zip(vectors.columns()) {
                        if eigenvalue > 0.0 {
                            let along_vector = |row: usize| BiasShift {
                                share: vector[row] * eigenvalue.sqrt(),
                                ..whole(row)
                            };
                            biases.push(rows().map(along_vector).collect());
                        }
                    }
                }
                Some(_) => biases.extend(rows().map(|row| vec![whole(row)])),
                None => {}
            }
        }
    }
    for (nuisance, bias) in shared {
        // To shift all its values is to shift the auxiliary measurement of its nuisance parameter.
        let of_auxiliary =
            |place| vec![BiasShift { place, errors: [1.0; 2], share: 1.0, is_relative: false }];
        biases.push(auxiliary_place(model, nuisance).map_or(bias, of_auxiliary));
    }
    biases
}

/// The place in a data set of each row of each measurement.
fn places_by_measurement(config: &Config, model: &Model) -> Vec<Vec<usize>> {
    let mut places: Vec<Vec<usize>> =
        config.measurements.values().map(|measurement| vec![0; measurement.values.len()]).collect();
    for (place, observation) in model.observations.iter().enumerate() {
        if let Some(origin) = observation.origin {
            places[origin.measurement][origin.row] = place;
        }
    }
    places
}

/// The place in a data set of the auxiliary measurement of a nuisance parameter, if it measures that directly.
fn auxiliary_place(model: &Model, nuisance: &str) -> Option<usize> {
    let (index, _) = model.nuisances().find(|&(_, name)| name == nuisance)?;
    let parameter = Expr::of(model.parameters[index].input);
    model
        .observations
        .iter()
        .position(|observation| observation.origin.is_none() && observation.prediction == parameter)
}
