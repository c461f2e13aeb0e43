//! Reads plain numbers as people type them.

/// Puts a hyphen for each of the dashes that typesetting uses as a minus.
pub fn plain_minus(text: &str) -> String {
    text.replace(['−', '–', '—', '‐', '‑', '‒', '﹣', '－'], "-")
}

/// Rewrites Fortran's `0.1D-01` as `0.1e-01`. Any other text stays as it is.
pub fn plain_exponent(text: &str) -> String {
    // Without a point or a sign, `2d3` is more likely a name.
    if let Some((digits, power)) = text.split_once(['d', 'D'])
        && (digits.contains('.') || power.starts_with(['+', '-']))
        && digits.parse::<f64>().is_ok_and(f64::is_finite)
        && power.parse::<i16>().is_ok()
    {
        return format!("{digits}e{power}");
    }
    text.into()
}

/// Reads a finite decimal number, such as `-1.5e-3` or `10_000`.
pub fn parse(text: &str) -> Option<f64> {
    let text = plain_exponent(&plain_minus(text.trim()));
    let has_digit = |group: &str| group.contains(|c: char| c.is_ascii_digit());
    if text.contains('_') && !text.split('_').all(has_digit) {
        return None;
    }
    text.replace('_', "").parse().ok().filter(|number: &f64| number.is_finite())
}

/// A number that may have been written as a percentage.
#[derive(Clone, Copy)]
pub struct NumberOrPercent {
    /// The number itself. A percentage has been divided by 100.
    pub value: f64,
    /// Whether a percent sign followed the number.
    pub has_percent: bool,
}

/// Reads a number that a percent sign may follow, such as `0.3` or `30%`.
pub fn parse_percent(text: &str) -> Option<NumberOrPercent> {
    match text.trim().strip_suffix('%') {
        Some(percent) => Some(NumberOrPercent { value: shift(parse(percent)?, -2), has_percent: true }),
        None => Some(NumberOrPercent { value: parse(text)?, has_percent: false }),
    }
}

/// Multiplies a number by a power of ten, with no rounding error in its decimal digits.
pub fn shift(number: f64, power: i32) -> f64 {
    format!("{number}e{power}").parse().unwrap_or(number)
}

/// One unit in the last digit of a written number, such as 0.01 for `1.25`.
pub fn last_digit(text: &str) -> f64 {
    let text = plain_minus(text.trim().trim_end_matches(['%', ' ']));
    let (digits, power) = text.split_once(['e', 'E', 'd', 'D']).unwrap_or((&text, "0"));
    let power: i32 = power.parse().unwrap_or(0);
    shift(1.0, power.saturating_sub(decimal_places(digits)))
}

/// The number of digits after the point, in a number that has no power.
pub fn decimal_places(written: &str) -> i32 {
    written
        .split_once('.')
        .map_or(0, |(_, decimals)| decimals.matches(|c: char| c.is_ascii_digit()).count() as i32)
}

/// Whether a comma stands between two digits.
pub fn has_inner_comma(text: &str) -> bool {
    text.as_bytes().windows(3).any(|bytes| matches!(bytes, [b'0'..=b'9', b',', b'0'..=b'9']))
}

/// The fix for a number with a comma in it.
pub const COMMA_HELP: &str =
    "a comma could mark decimals or thousands: write a decimal point, and no thousands separator";
