//! The outlines and marks of the config's figures, at the best fit.

use flavfit_input::config::{AxisSpec, Config, FigureSpec, Formula};
use flavfit_input::error::Result;
use flavfit_input::results::{Figure, Scan};
use flavfit_input::warning::{Code, Warnings};
use indexmap::IndexMap;

use super::best::FittedModel;
use crate::formula::{Expr, Lowered, Lowerer, Program};

/// Reads the coordinates of a figure's corners and then of its marks, each in the unit of its axis.
pub fn read_points(lowerer: &mut Lowerer, config: &Config, spec: &FigureSpec) -> Lowered<Vec<Expr>> {
    let first_scan = spec.scans.first().and_then(|name| config.scans.get(name));
    let axes = first_scan.map_or(&[][..], |scan| &scan.axes);
    let corners = spec.outline.iter().map(|corner| &corner[..]);
    let marks = spec.marks.values().map(Vec::as_slice);
    // Every coordinate is read before the first failure counts, so that all problems are reported at once.
    let mut coordinates = Vec::new();
    for point in corners.chain(marks) {
        for (formula, axis) in point.iter().zip(axes) {
            coordinates.push(read_coordinate(lowerer, formula, axis));
        }
    }
    coordinates.into_iter().collect()
}

/// Reads one coordinate. On an axis in degrees, an angle in radians is converted.
fn read_coordinate(lowerer: &mut Lowerer, formula: &Formula, axis: &AxisSpec) -> Lowered<Expr> {
    let axis_in_degrees =
        lowerer.scope.variables.get(axis.name.text.trim()).is_some_and(|variable| variable.in_degrees);
    let coordinate = lowerer.real(formula, &[])?;
    if coordinate.in_degrees || !axis_in_degrees {
        Ok(coordinate.expr)
    } else if coordinate.expr.value().is_some() {
        Ok(Expr::constant(lowerer.number(formula, true)?))
    } else if lowerer.scope.is_angle(coordinate.expr) {
        Ok(coordinate.expr.times(1_f64.to_degrees()))
    } else {
        Ok(coordinate.expr)
    }
}

/// The figures among `specs` that show any of `scans`, or that name no scan at all.
pub fn figures(
    config: &Config,
    specs: &IndexMap<String, FigureSpec>,
    fitted: &FittedModel,
    scans: &IndexMap<String, Scan>,
    warnings: &mut Warnings,
) -> Result<IndexMap<String, Figure>> {
    let mut figures = IndexMap::new();
    for (name, spec) in specs {
        let mut coordinates = coordinates_at_best_fit(fitted, config, spec)?.into_iter();
        // Takes the next coordinates, unless one is undefined. Then `lack` says what the figure must do without.
        let mut take_defined = |count: usize, lack: &str| {
            let taken: Vec<f64> = coordinates.by_ref().take(count).collect();
            if taken.iter().all(|coordinate| coordinate.is_finite()) {
                return Some(taken);
            }
            warnings
                .add(Code::Undefined, format!("figure `{name}` has no {lack} is undefined at the best fit"));
            None
        };
        let corners = take_defined(2 * spec.outline.len(), "outline, since a corner").unwrap_or_default();
        let marks = spec.marks.iter().filter_map(|(label, formulas)| {
            let position = take_defined(formulas.len(), &format!("mark `{label}`, since that"))?;
            Some((label.clone(), position))
        });
        let figure = Figure {
            marks: marks.collect(),
            scans: spec.scans.iter().filter(|scan| scans.contains_key(*scan)).cloned().collect(),
            intervals: spec.intervals,
            log: spec.log,
            outline: corners.chunks_exact(2).map(|corner| [corner[0], corner[1]]).collect(),
            angles: spec.angles.clone(),
            style: spec.style.clone(),
        };
        if !figure.scans.is_empty() || spec.scans.is_empty() {
            figures.insert(name.clone(), figure);
        }
    }
    Ok(figures)
}

/// The values of a figure's coordinates, in the order of [`read_points`].
fn coordinates_at_best_fit(fitted: &FittedModel, config: &Config, spec: &FigureSpec) -> Result<Vec<f64>> {
    let (coordinates, scope) = fitted.compiled.read(|lowerer| read_points(lowerer, config, spec))?;
    let inputs = fitted.model().parameter_inputs();
    Ok(Program::compile(&scope.graph, &inputs, &[], &coordinates).evaluate(&fitted.best().point))
}
