//! The keys of what a config asks for: scans, hypotheses, bands, figures and a projection.

use super::flag::Typing::{Assignments, Commas, CountByAxis, Ends, EndsByAxis, ListByAxis, Verbatim};
use super::styles::LOOK;
use super::table::KeyShape::{
    Blank, Boolean, Choice, Either, List, Map, Number, Scalar, Several, Text, Whole,
};
use super::table::{KeyShape, KeySpec, KeyTable, SCALARS, key, table, words};
use crate::config::method::{Method, Sampling, ToyFits};
use crate::config::theory::TheoryErrors;

/// The ways to draw toys.
pub const SAMPLINGS: &[(&str, Sampling)] =
    &[("auto", Sampling::Auto), ("plain", Sampling::Plain), ("importance", Sampling::Importance)];
/// The ways to fit toys.
pub const TOY_FITS: &[(&str, ToyFits)] = &[("global", ToyFits::Global), ("local", ToyFits::Local)];

/// The name of a way to get a p-value.
pub const METHODS: KeyShape = Choice(|| words(&Method::choices()));
/// The name of a treatment of theory errors.
pub(super) const THEORY_ERRORS: KeyShape = Choice(|| words(TheoryErrors::ALL));
/// A value or a list for one axis, or a list with one such for each of two axes.
const BY_AXIS: KeyShape = Either(&[Scalar, List(&Either(&[SCALARS, Blank]))]);

// The keys that stand alone here are borrowed by commands that take no whole table.

pub const LEVELS_KEY: KeySpec = key("levels", SCALARS, "Confidence levels; by default those of 1σ and 2σ.")
    .flag("--levels LEVELS", Commas)
    .flag_help("Confidence levels, such as 0.9, 95% or 2sigma; by default 1σ and 2σ.");
pub const BACKGROUND_KEY: KeySpec =
    key("background", Scalar, "CLs: the value that means no signal; 0 by default.")
        .flag("--background VALUE", Verbatim);
pub const METHOD_KEY: KeySpec =
    key("method", METHODS, "How Δχ² becomes a p-value; `auto` by default.").flag("--method METHOD", Verbatim);
pub const DOF_KEY: KeySpec =
    key("dof", Whole, "Degrees of freedom of the asymptotic χ²; by default those that the fit shows.")
        .flag("--dof N", Verbatim);
pub const TOYS_KEY: KeySpec = key("toys", Whole, "The toys at each point.")
    .flag("--toys N", Verbatim)
    .flag_help("The toys at each point; 10000 by default.")
    .size();
pub const TOY_FITS_KEY: KeySpec =
    key("toy_fits", Choice(|| words(TOY_FITS)), "Whether a toy's fits search for their lowest minimum.")
        .flag("--toy-fits KIND", Verbatim)
        .flag_help("`global`, the default, seeks each toy's lowest minimum; `local` starts from its truth.");
pub const SAMPLING_KEY: KeySpec =
    key("sampling", Choice(|| words(SAMPLINGS)), "Whether toys are drawn with weights; `auto` by default.")
        .flag("--sampling KIND", Verbatim);
pub const TOY_SEED_KEY: KeySpec = key("seed", Whole, "The seed of these toys.");
pub const BETA_KEY: KeySpec =
    key("beta", Scalar, "Berger–Boos: the probability outside the nuisance region; 0.001 by default.")
        .flag("--beta BETA", Verbatim);

/// How Δχ² becomes a p-value, in scans and in hypotheses.
pub const CALIBRATION_KEYS: &[KeySpec] =
    &[METHOD_KEY, DOF_KEY, TOYS_KEY, TOY_FITS_KEY, SAMPLING_KEY, TOY_SEED_KEY, BETA_KEY];

/// An entry of `scans`.
pub const SCAN: KeyTable = table("scan", &[SCAN_KEYS, CALIBRATION_KEYS]);

/// The keys that a scan does not share with a hypothesis.
pub const SCAN_KEYS: &[KeySpec] = &[
    key("over", Several(&Text), "One or two parameters or quantities."),
    key("range", BY_AXIS, "`[low, high]`, or one such for each name.")
        .flag("--range LOW:HIGH", EndsByAxis)
        .flag_help("The window, in the name's unit; in a plane, one for each name."),
    key("points", BY_AXIS, "The number of points, ends included, or one for each name.")
        .flag("--points N", CountByAxis)
        .flag_help("The number of points, ends included, or N,M in a plane; 201 or 81,81 by default."),
    key("at", BY_AXIS, "The values to visit, or a list for each name.")
        .flag("--at X,Y,...", ListByAxis)
        .flag_help("The values to visit, in place of a range; in a plane, give the flag twice."),
    LEVELS_KEY,
    key("precision", Number, "The Monte Carlo error wanted on each edge, in the name's unit.")
        .flag("--precision ERROR", Verbatim)
        .size(),
    BACKGROUND_KEY,
    key("flat_prior", Scalar, "Also give the Bayesian upper limit with a flat prior, at this credibility.")
        .flag("--flat-prior LEVEL", Verbatim),
    key("only", Several(&Text), "Use these measurements alone; `*` matches any text."),
    key("drop", Several(&Text), "Leave these measurements out; `*` matches any text."),
    key("theory_errors", THEORY_ERRORS, "How this scan treats theory errors, in place of the setting."),
    key("label", Text, "What legends call this scan.").flag("--label TEXT", Verbatim),
];

/// An entry of `hypotheses`.
pub const HYPOTHESIS: KeyTable = table("hypothesis", &[HYPOTHESIS_KEYS, CALIBRATION_KEYS]);

/// The keys that a hypothesis does not share with a scan.
pub const HYPOTHESIS_KEYS: &[KeySpec] = &[
    key("fix", Map(&Scalar), "Parameters or quantities, and the values to test.")
        .flag("--fix NAME=VALUE", Assignments),
    key("sides", Whole, "1 for the one-sided significance of a discovery; 2 by default.")
        .flag("--sides 1|2", Verbatim),
    key("precision", Number, "The Monte Carlo error wanted on the significance, in σ.")
        .flag("--precision ERROR", Verbatim)
        .size(),
];

/// An entry of `bands`.
pub const BAND: KeyTable = table("band", &[BAND_KEYS]);

/// The keys of a band, as the command `band` takes them too.
pub const BAND_KEYS: &[KeySpec] = &[
    key("formula", Scalar, "A function of the parameters and of one variable."),
    key("over", Text, "The name of the formula's variable.").flag("--over NAME", Verbatim),
    key("range", List(&Scalar), "The two ends of the variable.").flag("--range LOW:HIGH", Ends),
    key("points", Whole, "The number of points, ends included; 21 by default.").flag("--points N", Verbatim),
    LEVELS_KEY,
    key("label", Text, "A TeX-style label for the function.").flag("--label TEXT", Verbatim),
];

/// An entry of `figures`.
pub const FIGURE: KeyTable = table(
    "figure",
    &[
        &[
            key("scans", SCALARS, "The scans to draw, all over the same names."),
            key("intervals", Boolean, "Compare their intervals as bars."),
            key("log", Boolean, "Use a logarithmic 1−CL axis."),
            key(
                "outline",
                List(&List(&Scalar)),
                "Corners `[x, y]` of an outline, evaluated at the best fit.",
            ),
            key("angles", SCALARS, "A TeX-style label for the angle at each corner of the outline."),
            key("marks", Map(&SCALARS), "Reference points by label: a value, or `[x, y]` in a plane."),
        ],
        LOOK,
    ],
);

/// The section `projection`.
pub const PROJECTION: KeyTable = table(
    "projection",
    &[&[
        key("at", Map(&Scalar), "Values to fix when making the predictions; by default the best fit."),
        key("luminosity", Number, "The factor on the size of the data set."),
        key("luminosity_of", SCALARS, "The measurements that it applies to; by default all."),
        key("scale", Map(&Scalar), "Factors on errors, by `source`, `measurement` or `measurement.source`."),
    ]],
);
