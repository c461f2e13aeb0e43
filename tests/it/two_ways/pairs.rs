//! The pairs of ways to write or to ask one [`Problem`].

use super::problem::{Measured, Problem};
use super::way::Way;
use crate::draw::{Draw, span};

/// The way that scans the name under study, and tests one value of it.
fn scanned_and_tested(problem: &Problem) -> Way {
    Way::new(problem.config(), vec![problem.scan(), problem.test()])
}

pub fn test_and_scan(draw: &mut Draw) -> [Way; 2] {
    let mut problem = Problem::new(draw);
    // A scan must lie within the range of its parameter.
    problem.tested = problem.tested.max(problem.range[0]);
    let Problem { tested, .. } = problem;
    let scan =
        format!("scan model.yaml {} --at={tested:e},{:e} {}", problem.name(), tested + 0.1, problem.method());
    [problem.test(), scan].map(|command| Way::new(problem.config(), vec![command]))
}

pub fn scan_and_predict(draw: &mut Draw) -> [Way; 2] {
    let problem = Problem::new(draw);
    let scan = format!("{} --points {}", problem.scan(), draw.whole(11, 120));
    let predict = format!("predict model.yaml {} --method wilks", problem.name());
    [scan, predict].map(|command| Way::new(problem.config(), vec![command]))
}

/// The parameter `a` becomes a function of others, with the same values.
pub fn parameter_and_quantity(draw: &mut Draw) -> [Way; 2] {
    let problem = Problem::new(draw);
    let [low, high] = problem.range;
    let mut derived = problem.clone();
    let (parameter, quantity) = match draw.whole(0, 2) {
        0 => ("u: {range: [0, 1]}".into(), format!("{low} + {} * u^2", high - low)),
        1 => (format!("u: {{range: [log({low} + 5), log({high} + 5)]}}"), "exp(u) - 5".into()),
        _ => {
            derived.constraints.extend([format!("A >= {low}"), format!("A <= {high}")]);
            ("u: {range: [-9, 9]}".into(), "u + 0.7 * b".into())
        }
    };
    derived.parameters[0] = parameter;
    derived.quantities.push(format!("a: {quantity}"));
    [&problem, &derived].map(scanned_and_tested)
}

/// The lower bound of `a` becomes a constraint. One way of testing it is one-sided.
pub fn range_and_constraint(draw: &mut Draw) -> [Way; 2] {
    let mut problem = Problem::new(draw);
    problem.parameters[0] = "a: {range: [0, 4]}".into();
    let mut constrained = problem.clone();
    constrained.parameters[0] = "a: {range: [-4, 4]}".into();
    constrained.constraints.push(draw.pick(&["A >= 0", "A + A^3 >= 0", "A * B >= 0", "exp(A) >= 1"]).into());
    let sides = draw.whole(1, 2);
    [&problem, &constrained].map(|problem| {
        Way::new(problem.config(), vec![problem.scan(), format!("{} --sides {sides}", problem.test())])
    })
}

/// The requests, the settings, a constant and the choice of measurements move from the config to the command line.
pub fn config_and_flags(draw: &mut Draw) -> [Way; 2] {
    let mut problem = Problem::new(draw);
    problem.names[1] = "(k * b)".into();
    let factor = draw.uniform(0.95, 1.05);
    let volume = draw.pick(&["ball", "cube"]);
    let Problem { tested, treatment, .. } = problem;
    let name = problem.name();
    let method = if problem.has_toys { "plugin, toys: 1000" } else { "wilks" };
    let in_config = format!(
        "{}constants: {{k: {factor}}}\nsettings: {{theory_errors: {treatment}, theory_volume: {volume}}}\n\
         scans: {{profile: {{over: {name}, method: wilks, levels: [0.9]}}}}\n\
         hypotheses: {{point: {{fix: {{{name}: {tested:e}}}, method: {method}}}}}\n",
        problem.model()
    );
    let dropped = problem.measured.len();
    problem.measured.push(Measured { formula: "A".into(), value: 3.0, errors: [0.1, 0.1, 0.1] });
    let flags =
        format!("--drop m{dropped} --set k={factor} --theory-errors {treatment} --theory-volume {volume}");
    let commands =
        vec![format!("{} --levels 90% {flags}", problem.scan()), format!("{} {flags}", problem.test())];
    [
        Way::new(in_config, vec!["run model.yaml".into()]),
        Way::new(format!("{}constants: {{k: 2}}\n", problem.model()), commands),
    ]
}

/// The parameter `a`, the name under study and each measured value get units of their own.
pub fn other_units(draw: &mut Draw) -> [Way; 2] {
    let problem = Problem::new(draw);
    let mut scaled = problem.clone();
    let mut unit = draw.decades(-14.0, 14.0);
    scaled.parameters[0] = format!("a: {{range: {}}}", span(problem.range.map(|end| end * unit)));
    scaled.names[0] = format!("(a / {unit:e})");
    if let Some(formula) = &mut scaled.studied {
        unit = draw.decades(-14.0, 14.0);
        *formula = format!("{unit:e} * ({formula})");
    }
    scaled.tested *= unit;
    for measured in &mut scaled.measured {
        let unit = draw.unit();
        measured.formula = format!("{unit:e} * ({})", measured.formula);
        measured.value *= unit;
        measured.errors = measured.errors.map(|error| error * unit);
    }
    [scanned_and_tested(&problem), Way { unit, ..scanned_and_tested(&scaled) }]
}

/// The parameters and the measurements come in another order, and the searches have another seed.
pub fn other_order(draw: &mut Draw) -> [Way; 2] {
    let problem = Problem::new(draw);
    let mut reordered = problem.clone();
    reordered.parameters.rotate_left(draw.whole(1, 2));
    reordered.measured.reverse();
    let seed = draw.whole(2, 1000);
    let commands = [reordered.scan(), reordered.test()].map(|command| format!("{command} --seed {seed}"));
    [scanned_and_tested(&problem), Way::new(reordered.config(), commands.into())]
}
