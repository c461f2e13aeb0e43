//! The words with which tables name their errors, and what a name made of them means.

/// The words for an error as such.
const ERROR: [&str; 8] = ["err", "errs", "error", "errors", "unc", "uncert", "uncertainty", "uncertainties"];
/// The words for an error that are recognised at the end of any word, as in `yerr`.
const ERROR_ENDINGS: [&str; 4] = ["err", "errs", "error", "errors"];
/// The words for a statistical error.
const STATISTICAL: [&str; 4] = ["stat", "stats", "statistical", "statistics"];
/// The words for a systematic error.
const SYSTEMATIC: [&str; 4] = ["sys", "syst", "systematic", "systematics"];
/// The words for an uncorrelated error.
const UNCORRELATED: [&str; 3] = ["uncor", "uncorr", "uncorrelated"];
/// The words for a sum of errors.
const TOTAL: [&str; 9] =
    ["total", "totals", "tot", "subtotal", "sum", "combined", "comb", "overall", "quadrature"];
/// The word for a standard deviation, which is also that for a cross-section or a significance.
const SIGMA: [&str; 1] = ["sigma"];
/// The words for a relative error that leave open whether it is in percent.
pub const RELATIVE: [&str; 2] = ["rel", "relative"];
/// The words for percent.
pub const PERCENT: [&str; 3] = ["percent", "pct", "perc"];
/// The words for a fraction.
pub const FRACTION: [&str; 3] = ["fraction", "fractional", "frac"];
/// The words with which a column may hold something other than one standard deviation of the value.
#[rustfmt::skip]
const NO_DEVIATION: [&str; 23] = [
    "weight", "flag", "code", "id", "var", "variance", "sq", "squared", "cov", "pull", "significance",
    "sm", "pred", "prediction", "cl", "ci", "pc", "ppm", "permille", "90", "95", "2sigma", "3sigma",
];
/// The letters with which the names of errors begin.
const ERROR_BEGINNINGS: [&str; 6] = ["err", "stat", "sys", "unc", "sigma", "theo"];
/// The pieces of text that give away a power of ten.
const FACTOR_MARKS: [&str; 15] = [
    "10^", "10**", "10⁻", "10-", "1e-", "1e+", "1E-", "1E+", "E-0", "e-0", "x100", "*100", "×", "\\times",
    "‰",
];

/// The words that describe an error, and so name neither its source nor another column.
fn known_words() -> impl Iterator<Item = &'static str> {
    let lists: [&[&str]; 9] =
        [&ERROR, &STATISTICAL, &SYSTEMATIC, &UNCORRELATED, &TOTAL, &RELATIVE, &PERCENT, &FRACTION, &SIGMA];
    lists.into_iter().flatten().copied()
}

/// Whether a word is one that describes an error, such as `err`, `stat` or `total`.
pub fn is_known(word: &str) -> bool {
    known_words().any(|known| known == word)
}

/// Whether a text holds a power of ten.
pub fn is_factor(text: &str) -> bool {
    FACTOR_MARKS.iter().any(|mark| text.contains(mark))
}

/// Whether a name or a unit speaks of a square, a ratio or another level, and so of no plain standard deviation.
pub fn says_no_deviation(text: &str) -> bool {
    let is_ratio = text.replace("+/-", "").contains("/val") || text.ends_with("/y");
    let is_square = ["^2", "**2", "²"].iter().any(|power| text.ends_with(power));
    has_any(&words(text), &NO_DEVIATION) || is_ratio || is_square
}

/// Whether a unit is a confidence level, as in `err (95% CL)`.
pub fn has_level(unit: &str) -> bool {
    has_any(&words(unit), &["cl", "ci", "90", "95", "2sigma", "3sigma"])
}

/// Whether any of the `words` is in the `list`.
pub fn has_any(words: &[String], list: &[&str]) -> bool {
    words.iter().any(|word| list.contains(&word.as_str()))
}

/// The words of a name in lower case. `staterr`, `yerr` and `sys2` are two words each.
pub fn words(name: &str) -> Vec<String> {
    let name = name.to_lowercase().replace('σ', "sigma");
    name.split(|c: char| !c.is_alphanumeric())
        .flat_map(split_compound)
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// The two words that were run together in `word`. The second is empty if it is just one.
fn split_compound(word: &str) -> [&str; 2] {
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
    if is_known(letters) {
        return [letters, &word[letters.len()..]];
    }
    for known in known_words() {
        match (word.strip_suffix(known), word.strip_prefix(known)) {
            (Some(start), _) if is_known(start) || ERROR_ENDINGS.contains(&known) => return [start, known],
            (_, Some(letter)) if letter.len() == 1 && ERROR.contains(&known) => return [known, letter],
            _ => {}
        }
    }
    [word, ""]
}

/// The broad kinds of error that a name can speak of.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ErrorCategory {
    Statistical,
    Systematic,
    Uncorrelated,
}

impl ErrorCategory {
    /// The kind that the `words` speak of. If they speak of several, the first in the order above counts.
    fn among(words: &[String]) -> Option<Self> {
        if has_any(words, &STATISTICAL) {
            Some(Self::Statistical)
        } else if has_any(words, &SYSTEMATIC) {
            Some(Self::Systematic)
        } else if has_any(words, &UNCORRELATED) {
            Some(Self::Uncorrelated)
        } else {
            None
        }
    }
}

/// What the words in the name of a column or of an error say.
pub struct NameMeaning {
    pub says_sigma: bool,
    pub says_total: bool,
    pub category: Option<ErrorCategory>,
    /// The words that are not [known](is_known). They may name a source of error, or another column.
    pub other_words: Vec<String>,
    /// Whether the name means one standard deviation of the value, unless its other words name another
    /// column.
    pub is_error: bool,
    /// Whether the name means one standard deviation of whatever its other words name.
    pub is_deviation: bool,
    /// Whether the name begins as the names of errors do.
    pub starts_like_error: bool,
    /// Whether the name might be that of an error.
    pub may_be_error: bool,
}

impl NameMeaning {
    pub fn of(name: &str) -> Self {
        let words = words(name);
        let category = ErrorCategory::among(&words);
        let says_error = has_any(&words, &ERROR);
        let says_sigma = has_any(&words, &SIGMA);
        // `test_stat` is no error, and `bkg_err` may be the error of something else.
        let is_about_value = words.first().is_some_and(|word| {
            is_known(word)
                || word.starts_with("theo")
                || matches!(word.as_str(), "exp" | "y" | "val" | "value")
        });
        // `err_2sigma` is too wide, and `err_squared` is a variance.
        let may_be_no_deviation = says_no_deviation(name) || is_factor(name);
        let starts_like_error = ERROR_BEGINNINGS.iter().any(|beginning| name.starts_with(beginning));
        Self {
            says_sigma,
            says_total: has_any(&words, &TOTAL),
            category,
            is_error: (says_error || category.is_some()) && is_about_value && !may_be_no_deviation,
            is_deviation: (says_error || says_sigma) && category.is_none() && !may_be_no_deviation,
            starts_like_error,
            may_be_error: says_error || category.is_some() || starts_like_error,
            other_words: words.into_iter().filter(|word| !is_known(word)).collect(),
        }
    }
}
