//! How configs spell the p-value methods, and the keys that go with them. `inference/methods/` has the methods.

use serde::{Deserialize, Serialize};

/// How a p-value is obtained from Δχ².
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Wilks' theorem where it is exact or toys confirm it, and otherwise the toys of `plugin`. A result names
    /// whichever of the two gave its numbers.
    Auto,
    /// The asymptotic (Wilks) distribution.
    #[default]
    Wilks,
    /// Toys drawn at the profiled nuisance parameters.
    Plugin,
    /// The largest plugin p-value over a confidence region of the nuisance parameters.
    BergerBoos,
    /// Limits from the ratio of two one-sided toy p-values.
    Cls,
    /// CLs limits from the asymptotic formulae of Cowan et al. (arXiv:1007.1727).
    AsymptoticCls,
}

/// The toys at each point of a scan or a test that names no number. They give a p-value of 0.05 to about 4%.
const DEFAULT_TOYS: u64 = 10_000;
/// The β of Berger and Boos if none is given. It is added to every p-value, so it lies below that of 3σ.
const DEFAULT_BETA: f64 = 1e-3;

impl Method {
    /// Every method, in the order in which messages list them.
    const ALL: [Self; 6] =
        [Self::Auto, Self::Wilks, Self::Plugin, Self::BergerBoos, Self::Cls, Self::AsymptoticCls];

    /// Every method, under the word that a config has for it.
    #[doc(hidden)]
    pub fn choices() -> Vec<(&'static str, Self)> {
        Self::ALL.iter().map(|&method| (method.word(), method)).collect()
    }

    /// The name in a config.
    #[doc(hidden)]
    pub fn word(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Wilks => "wilks",
            Self::Plugin => "plugin",
            Self::BergerBoos => "berger_boos",
            Self::Cls => "cls",
            Self::AsymptoticCls => "asymptotic_cls",
        }
    }

    /// The name in tables and figures.
    #[doc(hidden)]
    pub fn title(self) -> &'static str {
        match self {
            Self::Auto => "Auto",
            Self::Wilks => "Wilks",
            Self::Plugin => "Plugin",
            Self::BergerBoos => "Berger–Boos",
            Self::Cls => "CLs",
            Self::AsymptoticCls => "Asymptotic CLs",
        }
    }

    /// Whether it runs the toys that its keys ask for. `auto` chooses its own.
    #[doc(hidden)]
    pub fn uses_toys(self) -> bool {
        match self {
            Self::Plugin | Self::BergerBoos | Self::Cls => true,
            Self::Auto | Self::Wilks | Self::AsymptoticCls => false,
        }
    }

    /// Whether its toys may have weights. Berger–Boos compares ensembles that must share their random numbers.
    #[doc(hidden)]
    pub fn takes_weights(self) -> bool {
        self != Self::BergerBoos
    }

    /// Whether its test statistic is one-sided, and it has a background and expected limits.
    #[doc(hidden)]
    pub fn gives_upper_limits(self) -> bool {
        matches!(self, Self::Cls | Self::AsymptoticCls)
    }

    /// The keys that it takes and some other methods do not.
    fn special_keys(self) -> &'static [&'static str] {
        match self {
            Self::Auto | Self::Wilks | Self::Plugin => &[],
            Self::BergerBoos => &["beta"],
            Self::Cls | Self::AsymptoticCls => &["background"],
        }
    }
}

/// The name of a method that takes `key`, if only some methods do and the one called `word` is not among them.
pub fn owner_of_key(key: &str, word: &str) -> Option<&'static str> {
    let owners = Method::ALL.into_iter().filter(|method| method.special_keys().contains(&key));
    let mut owner_words = owners.map(Method::word);
    if owner_words.clone().any(|owner| owner == word) { None } else { owner_words.next() }
}

/// How hard the two fits of a toy look for their minimum.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ToyFits {
    /// Find the lowest minimum, and audit that.
    #[default]
    Global,
    /// Start from the generating point alone.
    Local,
}

/// How toys are drawn.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Sampling {
    /// Toys have weights wherever those help: stratified in the centre, and by importance in a tail.
    #[default]
    Auto,
    /// Toys are drawn from the tested hypothesis itself, with no weights.
    Plain,
    /// Toys are drawn by importance at every point.
    Importance,
}

/// The keys that scans and hypotheses share. A key that was left out takes its default when it is used.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Calibration {
    /// The method, if the request names one.
    pub named_method: Option<Method>,
    /// The method of a request that names none, from the settings.
    pub default_method: Method,
    /// Degrees of freedom of the asymptotic distribution; at least 1.
    pub dof: Option<u32>,
    /// The toys at each point; at least 1.
    pub toys: Option<u64>,
    pub toy_fits: Option<ToyFits>,
    pub sampling: Option<Sampling>,
    /// The seed of these toys, in place of the setting.
    pub seed: Option<u64>,
    /// Berger–Boos: the share of the nuisance parameters left outside their region; in (0, 1).
    pub beta: Option<f64>,
    /// Hypotheses only: 1 for a discovery test, or 2.
    pub sides: Option<u8>,
}

impl Calibration {
    /// The keys of a request that gives none, under settings whose method is `default_method`.
    pub fn by_default(default_method: Method) -> Self {
        Self { default_method, ..Self::default() }
    }

    pub fn method(&self) -> Method {
        self.named_method.unwrap_or(self.default_method)
    }

    /// The same keys for another `method`.
    #[must_use]
    pub fn with_method(&self, method: Method) -> Self {
        Self { named_method: Some(method), ..self.clone() }
    }

    pub fn uses_toys(&self) -> bool {
        self.method().uses_toys()
    }

    /// Whether this is the test of a discovery, in which a deficit is no evidence.
    pub fn is_one_sided(&self) -> bool {
        self.sides == Some(1)
    }

    /// The toys at each point.
    pub fn toys(&self) -> u64 {
        self.toys.unwrap_or(DEFAULT_TOYS)
    }

    /// The β of Berger and Boos.
    pub fn beta(&self) -> f64 {
        self.beta.unwrap_or(DEFAULT_BETA)
    }
}
