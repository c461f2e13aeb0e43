//! What is known to be wrong with the toys of earlier versions.

/// What decides whether some stored toys can be trusted.
pub struct ToyKind {
    /// Whether the data are counts, whose toys may tie with them.
    pub has_ties: bool,
    /// Whether the toys are for a CLs limit.
    pub is_for_limit: bool,
    pub has_theory_ranges: bool,
    /// Whether they are weighted, and for a p-value beyond 3σ.
    pub is_weighted_tail: bool,
}

/// Whether toys of this `kind` could be wrong, if this `version` of flavfit ran them.
///
/// Version 0.1 could lose ties, and mistake the direction of a signal. Up to 0.3, weighted toys could miss a part of the
/// tail, and expected limits were wrong under Rfit.
pub fn could_be_wrong(version: &str, kind: &ToyKind) -> bool {
    let has_faults_of_0_3 = kind.is_weighted_tail || (kind.is_for_limit && kind.has_theory_ranges);
    match version.split('.').collect::<Vec<_>>()[..] {
        ["0", "1", _] => kind.has_ties || kind.is_for_limit || has_faults_of_0_3,
        ["0", "2" | "3", _] => has_faults_of_0_3,
        _ => false,
    }
}
