//! Reads the choices that hold for a whole analysis, from the config or from flags.

use super::data::Settings;
use super::keys::SCALE_FACTORS;
use super::limits::{self, exceeded};
use super::method::Method;
use super::place::Place;
use super::syntax::node::{ConfigNode, Read, quoted};
use super::theory::{TheoryErrors, TheoryVolume};

/// Reads the setting of this `name` from `node`. The key `style` is read elsewhere, since it may name other entries.
pub fn read(settings: &mut Settings, name: &str, node: &ConfigNode) -> Read<()> {
    match name {
        "seed" => settings.seed = node.whole(0)?,
        "method" => settings.method = method(node)?,
        "solution_window" => settings.solution_window = node.positive()?,
        "effort" => settings.effort = effort(node.whole(1)?, &node.place)?,
        "theory_errors" => {
            settings.theory.theory_errors = Some(theory_errors(node)?);
            settings.theory.place = node.place.clone();
        }
        "theory_volume" => settings.theory.theory_volume = Some(node.choice("volume", TheoryVolume::ALL)?),
        "theory_range" => settings.theory.theory_range = Some(node.positive()?),
        "scale_factor" => settings.scale_factor = node.choice("scale factor", SCALE_FACTORS)?,
        "approximate_toys" => settings.approximate_toys = node.flag()?,
        "experiment" => settings.experiment = Some(node.string()?),
        _ => return Err(node.problem(format!("unknown setting {}", quoted(name)))),
    }
    Ok(())
}

/// A method by its name. The name that another program gives it gets a pointer to ours.
pub fn method(node: &ConfigNode) -> Read<Method> {
    node.choice("method", &Method::choices()).map_err(|problem| {
        let word = node.as_text().unwrap_or_default().to_lowercase();
        let starts_with_any = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        if starts_with_any(&["feldman", "fc", "neyman", "toy"]) {
            problem.help(
                "use `plugin`, which is the Feldman–Cousins construction with profiled nuisance parameters",
            )
        } else if starts_with_any(&["prob", "profile", "asymptotic", "minos"]) {
            problem.help("use `wilks`, which is the profile likelihood with its asymptotic distribution")
        } else {
            problem
        }
    })
}

/// A treatment of theory errors, by its name.
pub fn theory_errors(node: &ConfigNode) -> Read<TheoryErrors> {
    node.choice("treatment of theory errors", TheoryErrors::ALL)
}

/// Checks the factor on the number of random starts.
pub fn effort(factor: u64, place: &Place) -> Read<usize> {
    match usize::try_from(factor) {
        Ok(0) => Err(place.problem("the effort must be at least 1")),
        Ok(factor) if factor <= limits::EFFORT => Ok(factor),
        _ => Err(place.problem(exceeded("effort", limits::EFFORT))),
    }
}
