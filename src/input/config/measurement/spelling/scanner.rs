//! Reads the pieces of a printed value from left to right: signs, numbers, powers of ten, units and labels.

use super::misspelling::{Misspelling, Spelled, refuse};
use crate::config::AngleUnit;
use crate::config::definitions::angle_unit;
use crate::config::syntax::encoding::tidy;
use crate::config::syntax::node::quoted;
use crate::config::syntax::number;
use crate::symbols::SUPERSCRIPTS;

/// The fix for a value that has something unexpected in it.
const VALUE_EXAMPLES: &str = "write it like `1.16 ± 0.08 ± 0.04`, `5.5 +1.4 -2.7`, `(8.26 ± 0.25)e-4` \
                              or `185.3(25)`; leave out any unit but `%`, `deg` and `rad`";

/// The labels of errors that need no brackets. Any other bare word could be a unit.
const BARE_LABELS: [&str; 11] =
    ["stat", "syst", "sys", "theo", "theory", "th", "exp", "lumi", "norm", "ext", "model"];

/// The spellings that typing, TeX and PDF files give a symbol, and the one that is kept. They are replaced in
/// order.
const SYMBOL_SPELLINGS: [(&[&str], &str); 9] = [
    (&["$", "\\,", "\\;", "\\!", "\\ ", "~", "\\left", "\\right", "\t", "\n"], " "),
    (&["\\mathrm", "\\textrm", "\\text", "\\rm"], ""),
    (&["\\pm", "+/-", "+-", "+ -"], "±"),
    (&["\\mp", "-/+"], "∓"),
    (&["**"], "^"),
    (&["\\times", "\\cdot", "·", "⋅", "∙", "*"], "×"),
    (&["\\%"], "%"),
    (&["^{\\circ}", "^\\circ"], "°"),
    (&[" . "], "."),
];

/// A text with one spelling for each symbol, with spaces for TeX's braces, and with `10^-3` for `10⁻³`.
pub fn with_plain_symbols(text: &str) -> String {
    let mut text = number::plain_minus(&tidy(text));
    for (spellings, symbol) in SYMBOL_SPELLINGS {
        for spelling in spellings {
            text = text.replace(spelling, symbol);
        }
    }
    let mut plain = String::new();
    let mut follows_superscript = false;
    for character in text.replace(['{', '}'], " ").chars() {
        let lowered = SUPERSCRIPTS.full_size(character);
        if lowered.is_some() && !follows_superscript {
            plain.push('^');
        }
        plain.push(lowered.unwrap_or(character));
        follows_superscript = lowered.is_some();
    }
    plain
}

/// A number with no sign, as it was written.
#[derive(Clone, Copy)]
pub struct PrintedNumber {
    /// The number without its power of ten.
    pub digits: f64,
    /// How many digits follow its decimal point.
    pub decimals: i32,
    /// The power of ten that belongs to this number alone.
    pub power: Option<i32>,
    /// Whether that power was written as a factor, `×10^3`, and not as `e3`.
    pub power_is_factor: bool,
    pub has_percent: bool,
}

impl PrintedNumber {
    pub fn has_power(self) -> bool {
        self.power.is_some()
    }

    /// The number that is meant, times a further power of ten. Its decimal digits suffer no rounding.
    pub fn times_ten_to(self, exponent: i32) -> f64 {
        let percent_exponent = if self.has_percent { -2 } else { 0 };
        number::shift(self.digits, exponent + self.power.unwrap_or(0) + percent_exponent)
    }
}

/// What follows a value and its errors, and scales them all.
#[derive(Clone, Copy)]
pub struct CommonFactor {
    pub power: Option<i32>,
    pub has_percent: bool,
}

impl CommonFactor {
    /// The power of ten that the whole factor amounts to.
    pub fn exponent(self) -> i32 {
        self.power.unwrap_or(0) + if self.has_percent { -2 } else { 0 }
    }
}

/// A position in a printed value, with what the text so far has settled. All its methods pass over leading
/// spaces.
#[derive(Clone, Copy)]
pub struct ValueScanner<'a> {
    /// The text that is still to be read.
    rest: &'a str,
    /// The unit of angle, once one has been read.
    pub angle: Option<AngleUnit>,
    /// Whether each number has its own power after a space, as in `1 × 10^-3 ± 2 × 10^-4`.
    has_spaced_powers: bool,
}

impl<'a> ValueScanner<'a> {
    /// Starts on a text that has [plain symbols](with_plain_symbols).
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, angle: None, has_spaced_powers: false }
    }

    /// Whether one of these characters comes next.
    pub fn is_before(&self, characters: &[char]) -> bool {
        self.rest.trim_start().starts_with(characters)
    }

    /// Passes the first of the `tokens` that comes next, and says whether one did.
    pub fn skip(&mut self, tokens: &[&str]) -> bool {
        let after_token = tokens.iter().find_map(|token| self.rest.trim_start().strip_prefix(token));
        self.rest = after_token.unwrap_or(self.rest);
        after_token.is_some()
    }

    /// Passes the characters that `is_wanted` accepts, and returns them.
    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let text = self.rest.trim_start();
        let (taken, rest) = text.split_at(text.find(|c| !is_wanted(c)).unwrap_or(text.len()));
        self.rest = rest;
        taken
    }

    /// Runs `read`, but stays in place if that finds nothing.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let outcome = read(&mut ahead)?;
        *self = ahead;
        Some(outcome)
    }

    /// Refuses the text, because what comes next is not what is `wanted`.
    pub fn expected<T>(&self, wanted: &str) -> Spelled<T> {
        let rest = self.rest.trim();
        let position = if rest.is_empty() { "its end".into() } else { quoted(rest) };
        Err(Misspelling { reason: format!("expected {wanted} at {position}"), help: VALUE_EXAMPLES })
    }

    /// Refuses any text that is left.
    pub fn end(&self) -> Spelled<()> {
        if self.rest.trim().is_empty() {
            Ok(())
        } else {
            self.expected("an error, a power of ten or the end")
        }
    }

    /// Reads a sign as +1 or −1, if one comes next.
    pub fn sign(&mut self) -> Option<i32> {
        if self.skip(&["-"]) {
            Some(-1)
        } else if self.skip(&["+"]) {
            Some(1)
        } else {
            None
        }
    }

    /// Reads a power of ten, if one comes next: `e-3`, `1e-3`, `× 10^-3` or `10-3`.
    fn power(&mut self) -> Option<i32> {
        self.attempt(|ahead| {
            ahead.skip(&["×", "x"]);
            let is_marked = if ahead.skip(&["1e", "1E", "e", "E"]) {
                true
            } else if ahead.skip(&["10"]) {
                ahead.skip(&["^"])
            } else {
                return None;
            };
            let in_brackets = ahead.skip(&["("]);
            let sign = ahead.sign();
            // With no `^` and no sign, `× 103` may be 103 or a thousand.
            if !is_marked && sign.is_none() {
                return None;
            }
            let size: i16 = ahead.take_while(|c| c.is_ascii_digit()).parse().ok()?;
            if in_brackets && !ahead.skip(&[")"]) {
                return None;
            }
            Some(sign.unwrap_or(1) * i32::from(size))
        })
    }

    /// Reads a number with no sign, and the power and the `%` that belong to it.
    pub fn number(&mut self) -> Spelled<PrintedNumber> {
        let text = self.rest.trim_start();
        let length = text.find(|c: char| !(c.is_ascii_digit() || c == '.' || c == '_')).unwrap_or(text.len());
        // An underscore at the end starts a label or a lower error.
        let written = text[..length].trim_end_matches('_');
        let Some(digits) = number::parse(written) else { return self.expected("a number") };
        let decimals = number::decimal_places(written);
        self.rest = &text[written.len()..];

        let power_is_factor = !self.rest.starts_with(['e', 'E']);
        // A power after a space is the common factor, unless every number has one.
        let power = if self.has_spaced_powers || !self.rest.starts_with(' ') { self.power() } else { None };
        let has_percent = self.skip(&["%"]);
        Ok(PrintedNumber { digits, decimals, power, power_is_factor, has_percent })
    }

    /// Reads the number of a central value. A power between it and an error is its own, even after a space.
    pub fn central_number(&mut self) -> Spelled<PrintedNumber> {
        let mut central = self.number()?;
        if central.power.is_none() {
            central.power = self.attempt(|ahead| {
                let power = ahead.power()?;
                ahead.is_before(&['±', '+']).then_some(power)
            });
            self.has_spaced_powers = central.power.is_some();
        }
        Ok(central)
    }

    /// Reads a unit of angle, if one comes next. All such units of a value must agree.
    pub fn angle_unit(&mut self) -> Spelled<()> {
        let is_in_unit = |c: char| c.is_alphabetic() || "°˚◦∘".contains(c);
        let Some(unit) = self.attempt(|ahead| angle_unit(ahead.take_while(is_in_unit))) else {
            return Ok(());
        };
        if self.angle.is_some_and(|earlier| earlier != unit) {
            return refuse("it mixes degrees and radians", "use one unit");
        }
        self.angle = Some(unit);
        Ok(())
    }

    /// Reads the label of an error, if one comes next: `(stat)`, `_stat`, or one of the [`BARE_LABELS`].
    pub fn label(&mut self) -> Option<String> {
        self.attempt(|ahead| {
            let is_subscript = ahead.skip(&["_"]);
            let in_brackets = ahead.skip(&["("]);
            let text = if in_brackets {
                ahead.take_while(|c| c != ')')
            } else {
                ahead.take_while(char::is_alphabetic)
            };
            let label = text.trim().trim_end_matches('.');
            ahead.skip(&["."]);
            let is_label =
                if in_brackets { ahead.skip(&[")"]) } else { is_subscript || BARE_LABELS.contains(&label) };
            (is_label && label.starts_with(char::is_alphabetic)).then(|| label.into())
        })
    }

    /// Reads the power of ten and the `%` that scale a whole value, and then its unit. Any of them may be
    /// absent.
    pub fn common_factor(&mut self) -> Spelled<CommonFactor> {
        let power = self.power();
        let has_percent = self.skip(&["%"]);
        // The sign for degrees may be a superscript.
        self.skip(&["^"]);
        self.angle_unit()?;
        Ok(CommonFactor { power, has_percent })
    }
}
