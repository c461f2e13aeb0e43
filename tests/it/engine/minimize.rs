//! The minimiser and the search on problems whose minima are known.

use super::{compiled, fitted};
use crate::common::assert_close;
use flavfit_engine::likelihood::{CompiledModel, ParameterOfInterest, Scales};
use flavfit_engine::minimize::{Cost, Curvature, FitOptions, Minimum, Status};

const ROSENBROCK: &str =
    "parameters: {x: {}, y: {}}\nmeasurements: {m: {values: {y - x^2: 0 ± 0.1, x: 1 ± 1}}}";

fn fit_from(model: &CompiledModel, starts: &[[f64; 2]]) -> Vec<Minimum> {
    let cost = Cost { objective: &model.objective, data: &model.model.observed, tested: &[] };
    cost.fit_from(starts, FitOptions::COLD)
}

#[test]
fn rosenbrocks_minimum_is_found_alike_in_any_lane() {
    let model = compiled(ROSENBROCK);
    let starts: Vec<_> = (0..40).map(|k| [-1.2 + 0.1 * f64::from(k), 1.0 - f64::from(k)]).collect();
    for (start, end) in starts.iter().zip(fit_from(&model, &starts)) {
        assert!(end.is_converged());
        assert_close(end.point[0], 1.0, 1e-3);
        assert_close(end.point[1], 1.0, 1e-3);
        assert_eq!(fit_from(&model, &[*start])[0].point, end.point);
    }
}

#[test]
fn a_bound_stops_one_parameter_and_the_other_follows() {
    let end = &fit_from(&compiled(&ROSENBROCK.replace("x: {}", "x: {range: [-2, 0.5]}")), &[[-1.2, 1.0]])[0];
    assert_eq!((end.status, end.point[0]), (Status::Converged, 0.5));
    assert_close(end.point[1], 0.25, 1e-5);
    assert_close(end.chi2, 0.25, 1e-9);
}

#[test]
fn a_fit_leaves_a_saddle_and_reports_an_undefined_start() {
    let model =
        compiled("parameters: {x: {}, y: {}}\nmeasurements: {m: {values: {x^2: 4 ± 1, sqrt(y): 1 ± 1}}}");
    let ends = fit_from(&model, &[[0.0, 1.0], [1.0, -1.0]]);
    assert_close(ends[0].point[0].abs(), 2.0, 1e-4);
    assert_eq!((ends[1].status, ends[1].chi2), (Status::Undefined, f64::INFINITY));
}

#[test]
fn a_constraint_gives_the_nearest_point_of_a_circle() {
    let model = compiled(
        "parameters: {x: {}, y: {}}\nquantities: {q: x^2 + y^2}\nmeasurements: {m: {values: {x: 3 ± 1, y: 4 ± 1}}}",
    );
    let scales = Scales { error: 10.0, value: 25.0, ..Scales::default() };
    let objective = model.conditional(&[ParameterOfInterest { name: "q".into(), scales }]).unwrap();
    let at = |q: f64| {
        let cost = Cost { objective: &objective, data: &model.model.observed, tested: &[q] };
        cost.fit_from([[3.0, 4.0]], FitOptions::WARM).remove(0)
    };
    assert_close(at(4.0).chi2, 9.0, 1e-7);
    assert_eq!(at(-1.0).status, Status::Infeasible);
}

#[test]
fn the_search_finds_each_of_himmelblaus_minima_once() {
    let fitted =
        fitted("parameters: {x: {}, y: {}}\nmeasurements: {m: {values: {x^2 + y: 11 ± 1, x + y^2: 7 ± 1}}}");
    let expected = [[-3.779_310, -3.283_186], [-2.805_118, 3.131_312], [3.0, 2.0], [3.584_428, -1.848_126]];
    assert_eq!(fitted.minima.len(), 4);
    for (minimum, point) in fitted.minima.iter().zip(expected) {
        assert_close(minimum.point[0], point[0], 1e-6);
        assert_close(minimum.point[1], point[1], 1e-6);
    }
}

#[test]
fn curvature_gives_the_covariance_of_a_linear_fit() {
    let model = compiled("parameters: {x: {}, y: {}}\nmeasurements: {m: {values: {x: 0 ± 2, x + y: 0 ± 3}}}");
    let cost = Cost { objective: &model.objective, data: &model.model.observed, tested: &[] };
    let steps = Curvature::at(cost, &[0.0, 0.0]).steps;
    let covariance = |row: usize, column: usize| steps.iter().map(|step| step[row] * step[column]).sum();
    assert_close(covariance(0, 0), 4.0, 1e-12);
    assert_close(covariance(0, 1), -4.0, 1e-12);
    assert_close(covariance(1, 1), 13.0, 1e-12);
}
