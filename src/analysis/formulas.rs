//! The check of the formulas in a config's scans, hypotheses, bands, figures and projection, when it is loaded.

use flavfit_engine::diagnostics::read_band;
use flavfit_engine::fit::{figures, read_fix};
use flavfit_engine::formula::Lowerer;
use flavfit_engine::inference::projection;
use flavfit_engine::scan::read_axes;
use flavfit_input::config::Config;

use crate::studies::shared::names::is_constant;

/// Reads the formulas of all that the config asks for. What they give is not needed yet: the `lowerer` keeps their
/// problems, which are then listed together with those of the model.
pub fn check_formulas(config: &Config, lowerer: &mut Lowerer) {
    // A flag may fix a parameter that the config scans. That is no fault: a run leaves such a request out.
    for spec in config.scans.values() {
        if !spec.axes.iter().any(|axis| is_constant(&lowerer.scope, &axis.name)) {
            let _ = read_axes(lowerer, spec);
        }
    }
    for spec in config.hypotheses.values() {
        if !spec.fix.iter().any(|(name, _)| is_constant(&lowerer.scope, name)) {
            let _ = read_fix(lowerer, &spec.fix);
        }
    }
    for spec in config.bands.values() {
        let _ = read_band(lowerer, spec);
    }
    for spec in config.figures.values() {
        let _ = figures::read_points(lowerer, config, spec);
    }
    if let Some(spec) = &config.projection {
        let _ = projection::read(lowerer, config, spec);
    }
}
