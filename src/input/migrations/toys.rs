//! What is known to be wrong with the toys of earlier versions.

/// What decides whether some stored toys can be trusted.
pub struct ToyKind {
    /// Whether the data are counts, whose toys may tie with them.
    pub has_ties: bool,
    /// Whether the toys are for a CLs limit.
    pub is_for_limit: bool,
    pub has_theory_ranges: bool,
}

/// Whether toys of this `kind` are wrong, if this `version` of flavfit ran them.
///
/// Version 0.1 could lose ties, and mistake the direction of a signal. Up to 0.3, expected limits were wrong under Rfit.
pub fn are_faulty(version: &str, kind: &ToyKind) -> bool {
    let is_rfit_limit = kind.is_for_limit && kind.has_theory_ranges;
    (version.starts_with("0.1.") && (kind.has_ties || kind.is_for_limit))
        || (is_before_0_4(version) && is_rfit_limit)
}

/// Whether the weighted toys of this `version` could miss a part of the tail. Most did not, so they are to be checked.
pub fn could_miss_tails(version: &str) -> bool {
    is_before_0_4(version)
}

fn is_before_0_4(version: &str) -> bool {
    ["0.1.", "0.2.", "0.3."].iter().any(|start| version.starts_with(start))
}
