//! Reads a hypothesis: the values to test, and how.

use super::calibration::{calibration, precision};
use crate::config::keys;
use crate::config::reader::ConfigReader;
use crate::config::specs::HypothesisSpec;
use crate::config::syntax::node::{ConfigNode, Read};

/// Lays the keys of `node` over `base`. A name in `fix` replaces only its own value there.
pub fn hypothesis(reader: &ConfigReader, node: &ConfigNode, base: HypothesisSpec) -> Read<HypothesisSpec> {
    let fields = reader.fields(node, &keys::HYPOTHESIS)?;
    let mut calibration = calibration(&fields, base.calibration);
    calibration.sides = fields.read("sides", sides).or(calibration.sides);
    let mut fix = base.fix;
    if let Some(given) = fields.get("fix") {
        for (name, value) in given.assignments()? {
            match fix.iter_mut().find(|(fixed, _)| fixed.text == name.text) {
                Some((_, earlier_value)) => *earlier_value = value,
                None => fix.push((name, value)),
            }
        }
    }
    if fix.is_empty() {
        return Err(fields.missing("fix").help("name the values to test, as in `fix: {r_B: 0}`"));
    }
    let method = calibration.method();
    if method.gives_upper_limits() {
        let message = format!("the method `{}` gives upper limits, so it needs a scan", method.word());
        let help = "test a hypothesis with `auto`, `wilks`, `plugin` or `berger_boos`";
        let place = fields.get("method").map_or(fields.place, |node| &node.place);
        return Err(place.problem(message).help(help));
    }
    let precision = precision(&fields, &calibration, base.precision);
    Ok(HypothesisSpec { fix, calibration, precision, place: base.place })
}

fn sides(node: &ConfigNode) -> Read<u8> {
    match node.whole(1) {
        Ok(1) => Ok(1),
        Ok(2) => Ok(2),
        _ => Err(node.expected("1 or 2")),
    }
}
