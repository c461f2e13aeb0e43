//! Defines the parameters of a workspace and their constraints, with pyhf's defaults under a measurement's
//! settings.

use indexmap::IndexMap;

use super::modifiers::{ModifierElement, ModifierGroup};
use super::pyhf::{self, ModifierKind, problem_at};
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
    pub parameters: Vec<(String, Parameter)>,
}

/// The name of a modifier, made into one that a formula can use.
pub fn identifier(modifier_name: &str) -> String {
    let name = modifier_name.replace(|c: char| !c.is_alphanumeric(), "_");
    let starts_well = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
    if starts_well && !names::RESERVED.contains(&name.as_str()) { name } else { format!("_{name}") }
}

/// Defines the parameters of all `groups`, under the settings of one of the workspace's measurements.
pub fn define(
    file: &ConfigNode,
    document: &pyhf::Document,
    measurement_index: usize,
    groups: &IndexMap<&str, ModifierGroup>,
) -> Read<WorkspaceParameters> {
    let all_settings = &document.measurements[measurement_index].config.parameters;
    let list_pointer = format!("/measurements/{measurement_index}/config/parameters");
    let no_settings = pyhf::Setting::default();
    let mut drafts = Vec::new();
    for (&name, group) in groups {
        let (settings, pointer) = match all_settings.iter().position(|settings| settings.name == name) {
            Some(index) => (&all_settings[index], format!("{list_pointer}/{index}")),
            None => (&no_settings, list_pointer.clone()),
        };
        let group_drafts = draft_group(name, group, settings)
            .map_err(|fault| problem_at(file, &pointer, format!("{} {fault}", quoted(name))))?;
        drafts.extend(group_drafts);
    }
    drafts.sort_by_key(|draft| draft.index);

    let priors: IndexMap<_, _> = drafts.iter().map(|draft| (draft.name.clone(), draft.prior)).collect();
    if priors.len() < drafts.len() {
        let message = "two modifiers differ only in characters that a name cannot have";
        return Err(problem_at(file, "/channels", message));
    }
    drafts.sort_by_key(|draft| draft.prior.is_some());
    let parameters = drafts.iter().map(|draft| (draft.name.clone(), draft.to_parameter(file))).collect();
    Ok(WorkspaceParameters { priors, parameters })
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
    /// The constraint. A fixed parameter has none.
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
        let has_error = element.nominal > 0.0 && element.variance > 0.0;
        match kind {
            ModifierKind::Normfactor | ModifierKind::Shapefactor => free_factor,
            ModifierKind::Normsys | ModifierKind::Histosys => {
                let prior = Some(Prior::Normal { centre: 0.0, width: 1.0 });
                Self { start: 0.0, bounds: DEVIATION_BOUNDS, prior, ..free_factor }
            }
            // The width has no default, so the settings must give it.
            ModifierKind::Lumi => {
                Self { prior: Some(Prior::Normal { centre: 1.0, width: f64::NAN }), ..free_factor }
            }
            // A bin with no content or no error has no constraint, and pyhf holds its factor at 1.
            ModifierKind::Staterror | ModifierKind::Shapesys if !has_error => {
                Self { is_fixed: true, ..free_factor }
            }
            ModifierKind::Staterror => {
                let prior = Some(Prior::Normal { centre: 1.0, width: effective_count.sqrt().recip() });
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
            Some(Prior::Normal { centre, width }) => {
                replace(centre, &settings.auxdata);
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
            self.prior = None;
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
    fn to_parameter(&self, file: &ConfigNode) -> Parameter {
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
