//! One long table, and the same rows in parts that are too short for any shortcut that its length allows.

use super::problem::section;
use super::way::Way;
use crate::draw::{Draw, evenly};

/// The lengths on each side of those at which a table is first evaluated as columns, and first subsampled.
const LENGTHS: [usize; 7] = [60, 399, 400, 401, 1999, 2000, 2001];

/// With so many waves, 2,000 rows make JᵀJ a product of dense matrices, and 400 do not.
const WAVES: usize = 18;

/// A function of `x` from 0 to 10, whose parameter `a` is studied.
struct Curve {
    parameters: Vec<String>,
    formula: String,
    truth: Box<dyn Fn(f64) -> f64>,
    tested: f64,
}

/// A curve that so many `rows` with errors of 1 measure to a few standard deviations.
fn curve(draw: &mut Draw, rows: usize) -> Curve {
    let noise = (rows as f64).sqrt().recip();
    let offset = "b: {range: [-9, 9]}".to_owned();
    match draw.whole(0, 3) {
        0 => {
            let height = noise * draw.uniform(20.0, 60.0);
            Curve {
                parameters: vec!["a: {range: [0.05, 3]}".into(), offset, "h: {range: [0, 50]}".into()],
                formula: "b + h * exp(-a * x)".into(),
                truth: Box::new(move |x| 1.0 + height * (-0.6 * x).exp()),
                tested: draw.uniform(0.3, 1.2),
            }
        }
        1 => {
            // Two narrow lines compete, and the fit has room for one.
            let width = draw.uniform(2.0, 6.0) * 10.0 / rows as f64;
            let lines = [(); 2].map(|()| (draw.uniform(0.5, 9.5), draw.uniform(2.0, 4.0)));
            let line = move |x: f64, (mass, height): (f64, f64)| {
                height * (-0.5 * ((x - mass) / width).powi(2)).exp()
            };
            Curve {
                parameters: vec!["a: {range: [0, 20]}".into(), offset, "m: {range: [0, 10]}".into()],
                formula: format!("b + a * exp(-0.5 * ((x - m) / {width:e})^2)"),
                truth: Box::new(move |x| 1.0 + line(x, lines[0]) + line(x, lines[1])),
                tested: draw.uniform(1.0, 5.0),
            }
        }
        2 => {
            let height = noise * draw.uniform(5.0, 15.0);
            let frequency = draw.uniform(2.0, 18.0);
            Curve {
                parameters: vec!["a: {range: [0, 5]}".into(), offset, "w: {range: [1, 20]}".into()],
                formula: "b + a * cos(w * x)".into(),
                truth: Box::new(move |x| 1.0 + height * (frequency * x).cos()),
                tested: height * draw.uniform(0.5, 1.5),
            }
        }
        _ => {
            let mut parameters = vec!["a: {range: [-5, 5]}".into(), offset];
            parameters.extend((1..=WAVES).map(|k| format!("w{k}: {{range: [-9, 9]}}")));
            let waves: String = (1..=WAVES).map(|k| format!(" + w{k} * cos({k} * x)")).collect();
            Curve {
                parameters,
                formula: format!("b + a * x{waves}"),
                truth: Box::new(|x| 1.0 + 0.1 * x),
                tested: 0.1 + noise * draw.normal(),
            }
        }
    }
}

pub fn listed_and_table(draw: &mut Draw) -> [Way; 2] {
    let length = draw.pick(&LENGTHS);
    let Curve { parameters, formula, truth, tested } = curve(draw, length);
    let rows: Vec<[f64; 2]> = evenly([0.0, 10.0], length).map(|x| [x, truth(x) + draw.normal()]).collect();
    let shared = if draw.chance(0.3) { ", shared: [syst]" } else { "" };
    let common = format!("formula: '{formula}', errors: [stat, syst]{shared}");
    let csv = |rows: &[[f64; 2]]| {
        let lines: String = rows.iter().map(|[x, value]| format!("{x:e},{value:e},1,0.05\n")).collect();
        format!("x,value,stat,syst\n{lines}")
    };
    let way = |measurements: Vec<String>, tables: Vec<(&'static str, String)>| {
        let config = section("parameters", parameters.clone()) + &section("measurements", measurements);
        let commands =
            ["scan model.yaml a --points 21".into(), format!("test model.yaml --fix a={tested:e}")];
        let mut way = Way::new(config, commands.map(|command| command + " --method wilks").into());
        way.files.extend(tables);
        way
    };
    let whole = way(vec![format!("all: {{table: all.csv, {common}}}")], vec![("all.csv", csv(&rows))]);

    let parts = rows.chunks(length.div_ceil(2));
    if length > 1000 {
        let files = ["low.csv", "high.csv"];
        let tables =
            files.iter().map(|file| format!("{}: {{table: {file}, {common}}}", &file[..3])).collect();
        return [whole, way(tables, files.into_iter().zip(parts.map(csv)).collect())];
    }
    let listed = |(part, rows): (usize, &[[f64; 2]])| {
        let value = |(k, [x, value]): (usize, &[f64; 2])| {
            format!("{{name: v{k}, value: {value:e}, errors: [1, 0.05], variables: {{x: {x:e}}}}}")
        };
        let values: Vec<String> = rows.iter().enumerate().map(value).collect();
        format!("part{part}: {{{common}, values: [\n    {}]}}", values.join(",\n    "))
    };
    [whole, way(parts.enumerate().map(listed).collect(), Vec::new())]
}
