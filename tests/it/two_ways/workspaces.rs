//! A search in a few bins, as counts in a config and as a HistFactory workspace.

use serde_json::json;

use super::problem::section;
use super::way::Way;
use crate::draw::Draw;

struct Bin {
    signal: f64,
    background: f64,
    /// The error of the background that belongs to this bin alone, and the one that all bins share.
    error: f64,
    shared_error: f64,
    count: usize,
}

pub fn counts_and_workspace(draw: &mut Draw) -> [Way; 2] {
    let strength = draw.pick(&[0.0, 1.0]);
    let bin = |_| {
        let background = draw.decades(1.0, 2.5);
        let signal = background.sqrt() * draw.uniform(0.5, 2.0);
        let [error, shared_error] = [(); 2].map(|()| background * draw.uniform(0.02, 0.12));
        Bin { signal, background, error, shared_error, count: draw.poisson(strength * signal + background) }
    };
    let bins: Vec<Bin> = (0..4).map(bin).collect();
    let bins = &bins[..draw.whole(1, 4)];
    let is_poisson = draw.chance(0.5);

    let tested = draw.pick(&[0.0, 1.0, 2.0]);
    let method = draw.pick(&["wilks", "wilks --sides 1", "plugin --toys 1000"]);
    let scan = draw.pick(&["wilks", "asymptotic_cls --levels 95%"]);
    let projection = draw.pick(&["", "", "--asimov", "--asimov-at mu=1"]);
    let commands = |file: &str| {
        vec![
            format!("scan {file} mu --points 41 --method {scan} {projection}"),
            format!("test {file} --fix mu={tested} --method {method} {projection}"),
        ]
    };
    let workspace = vec![("model.json", workspace(bins, is_poisson))];
    [
        Way::new(counts(bins, is_poisson), commands("model.yaml")),
        Way { files: workspace, commands: commands("model.json"), unit: 1.0 },
    ]
}

/// The config. Each bin's own error is that of a count if `is_poisson`, and otherwise Gaussian.
fn counts(bins: &[Bin], is_poisson: bool) -> String {
    let mut parameters = vec!["mu: {range: [0, 10]}".to_owned(), "shift: {range: [-5, 5]}".to_owned()];
    let mut values = vec!["m: {values: {shift: 0 ± 1}}".to_owned()];
    for (k, Bin { signal, background, error, shared_error, count }) in bins.iter().enumerate() {
        parameters.push(format!("g{k}: {{range: [1e-10, 10]}}"));
        let auxiliary = if is_poisson {
            format!("'{0} * g{k}': {{count: {0}}}", (background / error).powi(2))
        } else {
            format!("g{k}: 1 ± {}", error / background)
        };
        let mean = format!("mu * {signal} + g{k} * ({background} + shift * {shared_error})");
        values.push(format!("bin{k}: {{values: {{'{mean}': {{count: {count}}}, {auxiliary}}}}}"));
    }
    section("parameters", parameters) + &section("measurements", values)
}

fn workspace(bins: &[Bin], is_poisson: bool) -> String {
    let each = |number: &dyn Fn(&Bin) -> f64| bins.iter().map(number).collect::<Vec<_>>();
    let shifted = |sign: f64| each(&|bin| bin.background + sign * bin.shared_error);
    let modifiers = json!([
        {"name": "g", "type": if is_poisson { "shapesys" } else { "staterror" }, "data": each(&|bin| bin.error)},
        {"name": "shift", "type": "histosys", "data": {"hi_data": shifted(1.0), "lo_data": shifted(-1.0)}},
    ]);
    let strength = json!([{"name": "mu", "type": "normfactor", "data": null}]);
    let workspace = json!({
        "version": "1.0.0",
        "channels": [{"name": "region", "samples": [
            {"name": "signal", "data": each(&|bin| bin.signal), "modifiers": strength},
            {"name": "background", "data": each(&|bin| bin.background), "modifiers": modifiers},
        ]}],
        "observations": [{"name": "region", "data": each(&|bin| bin.count as f64)}],
        "measurements": [{"name": "search", "config": {"poi": "mu", "parameters": []}}],
    });
    workspace.to_string()
}
