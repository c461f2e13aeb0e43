//! `band`: a function of one variable, with the profile interval of its value at each point.

use flavfit_engine::diagnostics::{self, read_band};
use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::keys::KeyShape::Text;
use flavfit_input::config::keys::{BAND_KEYS, KeyGroup, KeySpec, Typing, key};
use flavfit_input::config::{BandSpec, band_spec, from_heading};
use flavfit_input::error::Result;
use flavfit_input::warning::Warnings;

use super::shared::{Answer, Arguments, Draft, Study, StudyContext};

pub struct BandStudy {
    name: String,
    spec: BandSpec,
}

impl Study for BandStudy {
    const NAME: &str = "band";
    const HELP: &str = "Give a function of a variable with its profile intervals: a table and a figure.";
    const KEYS: &[KeySpec] =
        &[key("name", Text, "A band of the config, or a formula.").flag("NAME", Typing::Verbatim).required()];
    const ENTRY_KEYS: &[KeyGroup] = &[KeyGroup::under("Band", BAND_KEYS)];

    fn stem(arguments: &Arguments) -> String {
        format!("band_{}", from_heading(&arguments.words("name").concat()))
    }

    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let name: String = arguments.get("name")?;
        let study = match compiled.config.bands.get(&name) {
            Some(base) => Self { name, spec: band_spec(Some(base), &arguments.entry_keys())? },
            None => Self {
                name: from_heading(&name),
                spec: band_spec(None, &arguments.entry_keys_with("formula", name)?)?,
            },
        };
        compiled.read(|lowerer| read_band(lowerer, &study.spec))?;
        Ok(study)
    }

    fn needs(&self, _compiled: &CompiledModel) -> Vec<Demand> {
        Vec::new()
    }

    fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut draft = context.fit()?;
        add_band(&mut draft, &self.name, &self.spec)?;
        draft.finish()
    }
}

/// Profiles one band, and enters it in the record under `name`.
pub(super) fn add_band(draft: &mut Draft, name: &str, spec: &BandSpec) -> Result<()> {
    let mut warnings = Warnings::default();
    draft.record.bands.insert(name.to_owned(), diagnostics::band(&draft.fitted, spec, &mut warnings)?);
    draft.warnings.append(warnings.of(&format!("band `{name}`")));
    Ok(())
}
