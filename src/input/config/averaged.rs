//! The values of an average as they were published, which a config keeps beside its scaled errors.

/// The values of one average.
#[derive(Debug, Clone)]
pub struct AveragedValues {
    pub(super) values: Vec<PublishedValue>,
    /// The factor that their errors now have in the config.
    pub(super) factor: f64,
}

/// A value of an average as it was read, whatever a scale factor or a projection has made of it since.
#[derive(Debug, Clone)]
pub(super) struct PublishedValue {
    pub(super) measurement: String,
    pub(super) row: usize,
    pub(super) name: String,
    pub(super) bar: ValueWithErrors,
}

/// A central value with its total error upwards and downwards.
#[derive(Debug, Clone, Copy)]
pub(super) struct ValueWithErrors {
    pub(super) central: f64,
    pub(super) plus: f64,
    pub(super) minus: f64,
}
