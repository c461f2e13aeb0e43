//! Defines the parameters of a workspace and their constraints, with pyhf's defaults under a measurement's
//! settings.

use indexmap::IndexMap;

use super::modifiers::{ModifierElement, ModifierGroup};
use super::pyhf::{self, ModifierKind, WorkspaceFile};
use crate::config::joined_names::BroughtParameter;
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::workspace::Prior;
use crate::config::{Display, Formula, Parameter, names};

/// pyhf's bounds on a parameter that counts standard deviations.
const DEVIATION_BOUNDS: [f64; 2] = [-5.0, 5.0];

/// pyhf's bounds on a free factor. The luminosity has them too, unless its settings say otherwise.
const FACTOR_BOUNDS: [f64; 2] = [0.0, 10.0];

/// pyhf's bounds on the constrained factor of one bin, which must stay positive.
const BIN_FACTOR_BOUNDS: [f64; 2] = [1e-10, 10.0];

/// The parameters of a workspace.
pub struct WorkspaceParameters {
    /// The constraint of each parameter, in the order by which the bins refer to them.
    pub priors: IndexMap<String, Option<Prior>>,
    /// The parameters as a config would define them. Those with no constraint come first.
    pub parameters: Vec<BroughtParameter>,
}

/// The name of a modifier, made into one that a formula can use.
pub fn identifier(modifier_name: &str) -> String {
    let name = modifier_name.replace(|c: char| !c.is_alphanumeric(), "_");
    let starts_well = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
    if starts_well && !names::RESERVED.contains(&name.as_str()) { name } else { format!("_{name}") }
}

/// Defines the parameters of all `groups`, under the settings of one of the workspace's measurements.
/// `fields` are the keys under `workspace`.
pub fn define(
    fields: &Fields<'_>,
    file: &WorkspaceFile,
    document: &pyhf::Document,
    measurement_index: usize,
    groups: &IndexMap<&str, ModifierGroup>,
) -> Read<WorkspaceParameters> {
    let all_settings = &document.measurements[measurement_index].config.parameters;
    let list_pointer = format!("/measurements/{measurement_index}/config/parameters");
    let no_settings = pyhf::Setting::default();
    let modifiers = name_modifiers(fields, file, &groups.keys().copied().collect::<Vec<_>>())?;
    let mut drafts = Vec::new();
    for ((&name, group), modifier) in groups.iter().zip(&modifiers) {
        let (settings, pointer) = match all_settings.iter().position(|settings| settings.name == name) {
            Some(index) => (&all_settings[index], format!("{list_pointer}/{index}")),
            None => (&no_settings, list_pointer.clone()),
        };
        let group_drafts = draft_group(&modifier.name, group, settings)
            .map_err(|fault| file.problem_at(&pointer, format!("{} {fault}", quoted(name))))?;
        drafts.extend(group_drafts.into_iter().map(|draft| (draft, modifier, group.kind)));
        if group.elements.iter().any(|element| element.nominal == 0.0 && element.variance > 0.0) {
            let message = format!(
                "{} gives an error to a bin with no content, which as in pyhf has no effect",
                quoted(name)
            );
            fields.reader.note(file.place.problem(message));
        }
    }
    drafts.sort_by_key(|(draft, ..)| draft.index);
    let priors = drafts.iter().map(|(draft, ..)| (draft.name.clone(), draft.prior)).collect();
    drafts.sort_by_key(|(draft, ..)| draft.prior.is_some() && !draft.is_fixed);
    let brought =
        |(draft, modifier, kind): (ModifierParameter, &NamedModifier, ModifierKind)| BroughtParameter {
            parameter: draft.to_parameter(file),
            name: draft.name,
            modifier: modifier.name.clone(),
            prior: draft.prior,
            is_of_one_bin: matches!(kind, ModifierKind::Shapesys | ModifierKind::Staterror),
            is_shared: modifier.is_shared,
        };
    Ok(WorkspaceParameters { priors, parameters: drafts.into_iter().map(brought).collect() })
}

/// What the config says of the name of one modifier.
struct NamedModifier {
    name: String,
    is_shared: bool,
}

/// Applies the keys `rename` and `shared` to the modifiers with these names. Both keys speak of the old names.
fn name_modifiers(fields: &Fields<'_>, file: &WorkspaceFile, old_names: &[&str]) -> Read<Vec<NamedModifier>> {
    let unchanged = |name: &&str| NamedModifier { name: name.to_string(), is_shared: false };
    let mut modifiers: IndexMap<&str, NamedModifier> =
        old_names.iter().map(|name| (*name, unchanged(name))).collect();
    let select = |pattern: &str, place| names::select(pattern, place, "modifier of the workspace", old_names);
    let mut renames: Vec<_> = fields.get("rename").map_or(Ok(&[][..]), ConfigNode::pairs)?.iter().collect();
    // A name that is spelt out overrules a pattern.
    renames.sort_by_key(|rename| !rename.key.contains('*'));
    for rename in renames {
        for old in select(&rename.key, &rename.place)? {
            modifiers[old].name = rename.value.text()?.replace('*', old);
            // Whoever spells out a name knows what else has it.
            modifiers[old].is_shared = !rename.value.text()?.contains('*');
        }
    }
    for item in fields.get("shared").map_or(&[][..], ConfigNode::items) {
        for old in select(item.text()?, &item.place)? {
            modifiers[old].is_shared = true;
        }
    }
    let mut by_identifier = IndexMap::new();
    for (old, modifier) in &modifiers {
        if let Some(other) = by_identifier.insert(identifier(&modifier.name), old) {
            let name = quoted(&identifier(&modifier.name));
            let message =
                format!("the modifiers {} and {} would both be called {name}", quoted(other), quoted(old));
            return Err(file
                .problem_at("/channels", message)
                .help("give the workspace `rename` for one of them"));
        }
    }
    Ok(modifiers.into_values().collect())
}

/// Drafts the parameters of the modifiers with one `name`. It fails with what is wrong with their settings.
fn draft_group(
    name: &str,
    group: &ModifierGroup,
    settings: &pyhf::Setting,
) -> Result<Vec<ModifierParameter>, String> {
    let count = group.elements.len();
    let number_lists = [&settings.inits, &settings.auxdata, &settings.factors, &settings.sigmas];
    let lists_fit = number_lists.into_iter().flatten().all(|list| list.len() == count)
        && settings.bounds.as_ref().is_none_or(|bounds| bounds.len() == count);
    if !lists_fit {
        return Err(format!("needs {count} entries in each list"));
    }
    let name = identifier(name);
    let is_vector =
        matches!(group.kind, ModifierKind::Shapefactor | ModifierKind::Shapesys | ModifierKind::Staterror);
    let mut drafts = Vec::new();
    for (position, element) in group.elements.iter().enumerate() {
        let name = if is_vector { format!("{name}[{position}]") } else { name.clone() };
        let mut draft = ModifierParameter::with_defaults(name, group.kind, element);
        draft.apply(settings, position);
        draft.check()?;
        drafts.push(draft);
    }
    Ok(drafts)
}

/// One parameter of a workspace, in plain numbers.
struct ModifierParameter {
    /// The index by which the bins refer to it.
    index: usize,
    name: String,
    start: f64,
    bounds: [f64; 2],
    /// The constraint. That of a fixed parameter acts only if the config sets it free.
    prior: Option<Prior>,
    is_fixed: bool,
}

impl ModifierParameter {
    /// The parameter as pyhf defines it for a `kind` of modifier, if the measurement says nothing of it.
    fn with_defaults(name: String, kind: ModifierKind, element: &ModifierElement) -> Self {
        let free_factor = Self {
            index: element.parameter,
            name,
            start: 1.0,
            bounds: FACTOR_BOUNDS,
            prior: None,
            is_fixed: false,
        };
        // So many unweighted events would give the bin its relative error.
        let effective_count = element.nominal * element.nominal / element.variance;
        // pyhf drops the error of a negative content, which is as uncertain as any other.
        let has_error = element.nominal != 0.0 && element.variance > 0.0;
        match kind {
            ModifierKind::Normfactor | ModifierKind::Shapefactor => free_factor,
            ModifierKind::Normsys | ModifierKind::Histosys => {
                let prior = Some(Prior::STANDARD);
                Self { start: 0.0, bounds: DEVIATION_BOUNDS, prior, ..free_factor }
            }
            // The width has no default, so the settings must give it.
            ModifierKind::Lumi => Self { prior: Some(Prior::of_factor(f64::NAN)), ..free_factor },
            // A bin with no content or no error has no constraint, and pyhf holds its factor at 1.
            ModifierKind::Staterror | ModifierKind::Shapesys if !has_error => {
                Self { is_fixed: true, ..free_factor }
            }
            ModifierKind::Staterror => {
                let prior = Some(Prior::of_factor(effective_count.sqrt().recip()));
                Self { bounds: BIN_FACTOR_BOUNDS, prior, ..free_factor }
            }
            ModifierKind::Shapesys => {
                let prior = Some(Prior::Poisson { count: effective_count, scale: effective_count });
                Self { bounds: BIN_FACTOR_BOUNDS, prior, ..free_factor }
            }
        }
    }

    /// Replaces the defaults by what the `settings` have at this `position` of their lists.
    fn apply(&mut self, settings: &pyhf::Setting, position: usize) {
        let replace = |number: &mut f64, list: &Option<Vec<f64>>| {
            if let Some(list) = list {
                *number = list[position];
            }
        };
        replace(&mut self.start, &settings.inits);
        if let Some(bounds) = &settings.bounds {
            self.bounds = bounds[position];
        }
        match &mut self.prior {
            Some(Prior::Normal { centre, width, nominal }) => {
                replace(centre, &settings.auxdata);
                *nominal = *centre;
                replace(width, &settings.sigmas);
            }
            Some(Prior::Poisson { count, scale }) => {
                replace(count, &settings.auxdata);
                replace(scale, &settings.factors);
            }
            None => {}
        }
        if settings.fixed == Some(true) {
            self.is_fixed = true;
            self.prior = self.prior.filter(|prior| prior.width() > 0.0 && prior.width().is_finite());
        }
    }

    /// Says what is wrong, if the constraint has no positive size or a free parameter starts outside its
    /// bounds.
    fn check(&self) -> Result<(), String> {
        if let Some(Prior::Normal { width: size, .. } | Prior::Poisson { scale: size, .. }) = self.prior
            && (size.is_nan() || size <= 0.0)
        {
            return Err("needs positive `sigmas` or `factors`".into());
        }
        let [low, high] = self.bounds;
        let starts_inside = low < high && (low..=high).contains(&self.start);
        if !self.is_fixed && !starts_inside {
            return Err(format!("starts at {}, outside its bounds [{low}, {high}]", self.start));
        }
        Ok(())
    }

    /// The parameter as a config would define it, at the place where the config names the workspace's `file`.
    fn to_parameter(&self, file: &WorkspaceFile) -> Parameter {
        let formula = |number: f64| Formula { text: format!("{number:e}"), place: file.place.clone() };
        let range = if self.is_fixed { None } else { Some(self.bounds.map(formula)) };
        Parameter {
            display: Display { range, ..Display::default() },
            start: Some(formula(self.start)),
            fixed: self.is_fixed.then(|| formula(self.start)),
            place: file.place.clone(),
        }
    }
}
