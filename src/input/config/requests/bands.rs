//! Reads a band: a formula of one variable, and the points at which it is profiled.

use super::lists::levels;
use crate::config::limits;
use crate::config::reader::ConfigReader;
use crate::config::specs::BandSpec;
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::{keys, names};

/// The points of a band that names none. Each costs a profile, and so many already draw a smooth curve.
const DEFAULT_POINTS: usize = 21;

/// Lays the keys of `node` over `base`. Without one, the formula, its variable and their range must all be given.
pub fn band(reader: &ConfigReader, node: &ConfigNode, base: Option<BandSpec>) -> Read<BandSpec> {
    let fields = reader.fields(node, &keys::BAND)?;
    if base.is_none() {
        for key in ["formula", "over", "range"] {
            fields.need(key)?;
        }
    }
    let base = base.unwrap_or(BandSpec { points: DEFAULT_POINTS, ..BandSpec::default() });
    let spec = BandSpec {
        formula: fields.read("formula", ConfigNode::formula).unwrap_or(base.formula),
        over: fields.read("over", variable).unwrap_or(base.over),
        range: fields.read("range", ConfigNode::two_formulas).unwrap_or(base.range),
        points: fields.read("points", points).unwrap_or(base.points),
        levels: fields.read("levels", levels).unwrap_or(base.levels),
        label: fields.read("label", ConfigNode::string).or(base.label),
    };
    if names::words(&spec.formula.text).all(|word| word != spec.over) {
        let message =
            format!("{} does not use the variable {}", quoted(&spec.formula.text), quoted(&spec.over));
        return Err(spec.formula.place.problem(message));
    }
    Ok(spec)
}

fn variable(node: &ConfigNode) -> Read<String> {
    names::check(node.text()?, &node.place)?;
    node.string()
}

fn points(node: &ConfigNode) -> Read<usize> {
    Ok(node.count("points of a band", 2, limits::BAND_POINTS as u64)? as usize)
}
