//! The unit at the end of a heading, as in `rate [pb]`, `stat (%)` or `BR (10^-3)`.

use super::vocabulary::{self, FRACTION, PERCENT, RELATIVE};
use crate::config::AngleUnit;
use crate::config::definitions::angle_unit;
use crate::config::measurement::row::ValueRows;
use crate::config::reader::Fields;
use crate::config::syntax::node::ConfigNode;
use crate::warning::Code;

/// A heading without the unit at its end.
pub fn without_unit(heading: &str) -> &str {
    split_unit(heading).map_or(heading.trim(), |(name, _)| name.trim())
}

/// The unit at the end of a heading, without its brackets.
pub fn unit_of(heading: &str) -> Option<&str> {
    split_unit(heading).map(|(_, unit)| unit.trim())
}

/// The text before the unit, and the unit.
///
/// Square brackets always hold a unit. Round ones also hold remarks such as `(stat)`, so they count only if
/// they hold a factor or make the column relative.
fn split_unit(heading: &str) -> Option<(&str, &str)> {
    let heading = heading.trim();
    if let Some(unclosed) = heading.strip_suffix(']') {
        return unclosed.rsplit_once('[');
    }
    let (name, unit) = heading.strip_suffix(')')?.rsplit_once('(')?;
    let word = unit.to_lowercase();
    let is_share = PERCENT.iter().chain(&FRACTION).chain(&RELATIVE).any(|known| *known == word);
    (unit.contains('%') || vocabulary::is_factor(unit) || is_share).then_some((name, unit))
}

/// Whether a heading says that its numbers are in percent.
pub fn says_percent(heading: &str) -> bool {
    // The `%` of `95% CL` or `1% scale` is no unit.
    let is_unit = |position: usize| {
        let before = heading[..position].trim_end_matches([' ', '\\']);
        let ends_heading = position + 1 == heading.len();
        ends_heading || !before.ends_with(|c: char| c.is_ascii_digit())
    };
    heading.match_indices('%').any(|(position, _)| is_unit(position))
        || vocabulary::has_any(&vocabulary::words(heading), &PERCENT)
}

/// Whether a title or a unit says that numbers are scaled, or are shares of something, other than by naming percent.
pub fn says_scaled(text: &str) -> bool {
    #[rustfmt::skip]
    const MARKS: [&str; 16] = [
        "10^", "10**", "10⁻", "1e-", "1e+", "x100", "*100", "multiplied", "divided by", "scaled by",
        "‰", "permil", "per mil", "ppm", "relative", "fractional",
    ];
    let text = text.to_lowercase();
    MARKS.iter().any(|mark| text.contains(mark))
}

/// The usual units, by their kind.
const UNITS: [&[&str]; 4] =
    [&["kev", "mev", "gev"], &["ab", "fb", "pb", "nb"], &["fs", "ps", "ns"], &["mrad", "rad", "deg"]];

/// The usual units that a text names.
pub fn known_units(text: &str) -> impl Iterator<Item = &'static str> + use<> {
    let words = vocabulary::words(text);
    UNITS.into_iter().flatten().copied().filter(move |unit| vocabulary::has_any(&words, &[unit]))
}

/// Whether a text names another unit of the kind of `unit`, as MeV is of GeV.
pub fn has_rival_of(text: &str, unit: &str) -> bool {
    known_units(text)
        .any(|other| other != unit && UNITS.iter().any(|kind| kind.contains(&other) && kind.contains(&unit)))
}

/// Whether a text names two units of one kind.
pub fn mixes_units(text: &str) -> bool {
    known_units(text).any(|unit| has_rival_of(text, unit))
}

/// Doubts the first of some `cells` that names another unit than the values have, unless the config gives a `scale`.
pub fn check_against_values<'c>(
    fields: &Fields<'_>,
    mut cells: impl Iterator<Item = &'c ConfigNode>,
    rows: &ValueRows,
) {
    if let Some(unit) =
        rows.kept.first().and_then(|row| row.unit_in_file).filter(|_| fields.get("scale").is_none())
        && let Some(cell) = cells.find(|cell| cell.as_text().is_some_and(|text| has_rival_of(text, unit)))
    {
        let help = "give it the `scale` that converts its entries, which may be 1; that of a covariance is the square";
        fields.reader.doubt(
            Code::SuspectInput,
            cell.problem("this names another unit than the values have").help(help),
        );
    }
}

/// Whether a heading's unit makes its numbers anything but plain ones or percentages.
pub fn has_scaled_unit(heading: &str) -> bool {
    let is_share = |unit: &str| FRACTION.iter().chain(&RELATIVE).any(|word| unit.eq_ignore_ascii_case(word));
    unit_of(heading).is_some_and(|unit| vocabulary::is_factor(unit) || says_scaled(unit) || is_share(unit))
        && !says_percent(heading)
}

/// The unit of angle in the last brackets of a heading, of either kind.
pub fn angle_of(heading: &str) -> Option<AngleUnit> {
    let (_, unit) = heading.trim().strip_suffix([']', ')'])?.rsplit_once(['[', '('])?;
    angle_named(unit)
}

/// The unit of angle that a file names.
pub fn angle_named(unit: &str) -> Option<AngleUnit> {
    let unit = unit.trim().trim_matches('$');
    angle_unit(unit).or(unit.eq_ignore_ascii_case("mrad").then_some(AngleUnit::Milliradians))
}
