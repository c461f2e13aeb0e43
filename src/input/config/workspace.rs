//! A HistFactory workspace as plain data, with its modifiers sorted by how they act.

use indexmap::IndexMap;
use serde::Serialize;

use super::kind_data::KindData;
use super::place::Place;

/// A model of binned counts in one or more channels.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Workspace {
    /// The parameters, each with its auxiliary measurement if it has one. Modifiers refer to them by index.
    pub parameters: IndexMap<String, Option<Prior>>,
    pub channels: Vec<Channel>,
    /// A factor on every mean, for projections.
    pub luminosity: f64,
    #[serde(skip)]
    pub place: Place,
}

impl KindData for Workspace {
    fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self)
    }

    fn numbers(&self) -> Vec<f64> {
        let samples = self.channels.iter().flat_map(|channel| &channel.samples);
        samples.flat_map(|sample| &sample.bins).map(|bin| bin.nominal).collect()
    }
}

/// The auxiliary measurement that constrains a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Prior {
    /// A Gaussian measurement of the parameter. Its `nominal` value is the published `centre`, which a projection moves.
    Normal { centre: f64, width: f64, nominal: f64 },
    /// A count whose mean is `scale` times the parameter.
    Poisson { count: f64, scale: f64 },
}

impl Prior {
    /// The constraint of a parameter that counts standard deviations.
    pub const STANDARD: Self = Self::Normal { centre: 0.0, width: 1.0, nominal: 0.0 };

    /// The constraint of a factor that is 1 within this error.
    pub fn of_factor(width: f64) -> Self {
        Self::Normal { centre: 1.0, width, nominal: 1.0 }
    }

    /// The value of the parameter that published results assume.
    pub fn nominal(self) -> f64 {
        match self {
            Self::Normal { nominal, .. } => nominal,
            Self::Poisson { .. } => 1.0,
        }
    }

    /// The standard deviation that the measurement gives its parameter.
    pub fn width(self) -> f64 {
        match self {
            Self::Normal { width, .. } => width,
            Self::Poisson { scale, .. } => scale.sqrt().recip(),
        }
    }
}

/// One histogram of the model, which is the sum of its samples.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Channel {
    pub name: String,
    /// The samples, of which there is at least one. All have the same number of bins.
    pub samples: Vec<BinnedSample>,
}

impl Channel {
    /// The number of bins.
    pub fn bins(&self) -> usize {
        self.samples[0].bins.len()
    }

    pub fn bin_name(&self, bin: usize) -> String {
        format!("{}[{bin}]", self.name)
    }
}

/// The contribution of one process to a channel.
#[derive(Debug, Clone, Default, Serialize)]
pub struct BinnedSample {
    pub name: String,
    /// The parameters that scale the whole sample, each with its factor at −1 and at +1.
    pub normsys: Vec<(usize, [f64; 2])>,
    pub bins: Vec<Bin>,
}

/// One bin of a sample, with the modifiers that act on it.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Bin {
    /// The content of the bin before any modifier acts.
    pub nominal: f64,
    /// The parameters that multiply the content.
    pub factors: Vec<usize>,
    /// The parameters of the `histosys` modifiers, each with the odd and the even part of its shift at +1.
    pub shifts: Vec<(usize, [f64; 2])>,
}
