//! Reads the keys that say how Δχ² becomes a p-value, which scans and hypotheses share.

use crate::config::keys;
use crate::config::limits;
use crate::config::method::{Calibration, Method, Sampling, owner_of_key};
use crate::config::reader::Fields;
use crate::config::settings;
use crate::config::syntax::node::ConfigNode;

/// Lays the keys of a method and of its toys over `base`, and refuses those that the method would ignore.
pub fn calibration(fields: &Fields<'_>, base: Calibration) -> Calibration {
    let dof = |node: &ConfigNode| Ok(node.count("degrees of freedom", 1, limits::PARAMETERS as u64)? as u32);
    let toy_fits = |node: &ConfigNode| node.choice("kind of toy fit", keys::TOY_FITS);
    let sampling = |node: &ConfigNode| node.choice("kind of sampling", keys::SAMPLINGS);
    let mut spec = Calibration {
        named_method: fields.read("method", settings::method).or(base.named_method),
        default_method: base.default_method,
        dof: fields.read("dof", dof).or(base.dof),
        toys: fields.read("toys", |node| node.count("toys", 1, limits::TOYS)).or(base.toys),
        toy_fits: fields.read("toy_fits", toy_fits).or(base.toy_fits),
        sampling: fields.read("sampling", sampling).or(base.sampling),
        seed: fields.read("seed", |node| node.whole(0)).or(base.seed),
        beta: fields.read("beta", ConfigNode::probability).or(base.beta),
        sides: base.sides,
    };
    // Whoever writes `method: wilks` beside `toys` has switched them off; with no method it was forgotten.
    if spec.named_method.is_none() && fields.get("method").is_none() && !spec.uses_toys() {
        fields.refuse(&["toys", "toy_fits", "sampling"], "needs a method with toys, such as `plugin`");
    }
    let method = spec.method();
    if spec.sampling == Some(Sampling::Importance) && !method.takes_weights() {
        let reason = format!("cannot be `importance` for `{}`, whose toys are plain", method.word());
        fields.refuse(&["sampling"], &reason);
    }
    if !admit_key(fields, "beta", method) {
        spec.beta = None;
    }
    spec
}

/// The Monte Carlo error to aim for: the key `precision`, or else `base`. A method without toys has none.
pub fn precision(fields: &Fields<'_>, calibration: &Calibration, base: Option<f64>) -> Option<f64> {
    let precision = fields.read("precision", ConfigNode::positive).or(base);
    if calibration.uses_toys() {
        return precision;
    }
    fields.refuse(&["precision"], "is a Monte Carlo error, so it needs a method with toys, such as `plugin`");
    None
}

/// Says whether `method` takes a key that only some methods do. If it does not, and the key is given, that is reported.
pub fn admit_key(fields: &Fields<'_>, key: &str, method: Method) -> bool {
    let Some(owner) = owner_of_key(key, method.word()) else { return true };
    fields.refuse(&[key], &format!("belongs to the method `{owner}`"));
    false
}
