//! Values as papers print them.

use proptest::prelude::*;
use proptest::test_runner::{Config as Cases, RngSeed};

use super::*;

/// Reads a measurement of one value, which is written as `text`.
fn spelled(text: &str) -> Result<Measurement, Vec<Problem>> {
    let config = serde_json::json!({"measurements": {"m": {"values": {"x": text}}}});
    Ok(read(&config.to_string())?.measurements["m"].clone())
}

/// The value, and then the two sides of each error.
#[track_caller]
fn numbers(text: &str) -> Vec<f64> {
    let measurement = spelled(text).unwrap();
    let sides = measurement.errors.iter().flat_map(|source| [source.plus[0], source.minus[0]]);
    centrals(&measurement).into_iter().chain(sides).collect()
}

#[test]
fn every_spelling_gives_the_nearest_doubles() {
    let groups: [(&[f64], &[&str]); 7] = [
        (
            &[185.3e-4, 2.5e-4, 2.5e-4, 3.1e-4, 3.1e-4],
            &[
                "185.3(25)(31)e-4",
                "185.3(2.5)(3.1) 1e-4",
                "185.3e-4(25)(31)",
                "(185.3 ± 2.5 ± 3.1)e-4",
                "(185.3±2.5±3.1)1e-4",
                "185.3 +- 2.5 +/- 3.1 E-4",
                "185.3 ± 2.5 ± 3.1\u{2009}e-4",
                "$(185.3 \\pm 2.5_{\\rm stat} \\pm 3.1_\\text{syst}) \\times 10^{-4}$",
                "( 185 . 3 ± 2 . 5 ± 3 . 1 ) × 10 − 4",
                "(185.3 ± 2.5 (stat.) ± 3.1 (syst.)) · 10⁻⁴",
                "(185.3 ± 2.5 stat ± 3.1 syst) x 10^(-4)",
                "(185.3 ± 2.5 ± 3.1) * 10**-4",
                "185.3 × 10^-4 ± 2.5 × 10^-4 ± 3.1 × 10^-4",
                "(1.853 ± 0.025 ± 0.031)%",
                "1.853% ± 0.025% ± 0.031%",
                "0.01853 ± 2.5e-4 ± 3.1e-4",
            ],
        ),
        (
            &[5.5, 14.2, 2.7],
            &[
                "5.5^{+14.2}_{-2.7}",
                "5.5_{-2.7}^{+14.2}",
                "5.5+14.2−2.7",
                "5.5 + 14.2 - 2.7",
                "+5.5 +14.2/-2.7",
            ],
        ),
        (&[-0.167, 0.057, 0.057], &["(−16.7 ± 5.7)\\%", "– 0.167 ± .057", "-0.167(57)"]),
        (&[7e-8, 23e-8, 13e-8, 5e-8, 5e-8], &["7+ 23 - 13 ± 5 e-8", "(7 +23 -13 ± 5) 1e-8"]),
        (&[1.3366e27, 1.2e24, 1.2e24], &["1.3366(12) 1e+27"]),
        (&[250.0, 5.0, 5.0], &["250 ± 2% rel", "250(5)", "(2.5 ± 2% rel)e2"]),
        (&[0.0, 1e-12, 1e-12], &["0 ± 1e-12"]),
    ];
    for (expected, spellings) in groups {
        for text in spellings {
            assert_eq!(numbers(text), expected, "{text}");
        }
    }
}

#[test]
fn angles_keep_their_unit() {
    for text in ["65.9 ± 3.5 deg", "(65.9 ± 3.5)°", "65.9° ± 3.5°", "(65.9 \\pm 3.5)^\\circ", "(65.9 ± 3.5)◦"]
    {
        assert_eq!(numbers(text), [65.9, 3.5, 3.5]);
        assert_eq!(spelled(text).unwrap().values[0].angle, Some(AngleUnit::Degrees), "{text}");
    }
    assert_eq!(spelled("-0.05 ± 0.02 rad").unwrap().values[0].angle, Some(AngleUnit::Radians));
}

#[test]
fn limits_have_a_level() {
    for text in ["< 4.3e-12 @ 90% CL", "<4.3 × 10^-12 at 90% C.L.", "≤ 4.3e-12 (90% CL)"] {
        let expected = Datum::UpperLimit { limit: 4.3e-12, level: 0.9, centre: 0.0 };
        assert_eq!(json(&spelled(text).unwrap().values[0].datum), json(&expected));
    }
}

#[test]
fn what_could_mean_two_things_is_refused() {
    for (text, words) in [
        ("2.488 ± 0.009e-5", "power of ten"),
        ("1.52 ± 0.72 ± 0.13e-4", "power of ten"),
        ("1.52 ± 0.7×10^-4", "power of ten"),
        ("1.0e-3 ± 0.1 e-3", "power of ten"),
        ("(1.5 ± 0.1) × 103", "× 103"),
        ("12.5 ± 5.8%", "two things"),
        ("12.5% ± 5.8", "two things"),
        ("1,164 ± 0,081", "comma"),
        ("1 558 159 ± 2113", "558"),
        ("5.28 ± 0.01 GeV", "unit"),
        ("50 ± 19 mrad", "unit"),
        ("1° ± 0.1 rad", "mixes"),
        ("1.0 ± -0.1", "negative"),
        ("1.0 ∓ 0.1", "negative"),
        ("1.0 +0.1", "one `+` and one `-`"),
        ("1.0 - 2.0", "one `+` and one `-`"),
        ("(1.0 ± 0.1", "`)`"),
        ("1.0", "no error"),
        ("(0.167)", "negative number"),
        ("(1 ± 1)e999", "too large"),
        ("< 4e-12", "confidence level"),
        ("< 4e-12 @ 100% CL", "confidence level"),
    ] {
        assert_refused(spelled(text), 1, words);
    }
}

proptest! {
    #![proptest_config(Cases { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Cases::default() })]

    #[test]
    fn a_common_power_scales_all(value in -99_999..99_999, plus in 1..999, minus in 1..999, power in -30..30) {
        let [value, plus, minus] = [value, plus, minus].map(|hundredths| format!("{:.2}", f64::from(hundredths) / 100.0));
        let expected = [&value, &plus, &minus].map(|digits| format!("{digits}e{power}").parse::<f64>().unwrap());
        prop_assert_eq!(numbers(&format!("({value} +{plus} -{minus})e{power}")), expected);
        prop_assert_eq!(numbers(&format!("{value}^{{+{plus}}}_{{-{minus}}} \\times 10^{{{power}}}")), expected);
    }

    #[test]
    fn any_jumble_is_refused_or_finite(text in "[0-9]{1,2}([0-9.]{1,4}|[-+±∓()^_ %e×<°⁻³]|rel|10){0,8}") {
        if spelled(&text).is_ok() {
            prop_assert!(numbers(&text).iter().all(|number| number.is_finite()));
        }
    }
}
