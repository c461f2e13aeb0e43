//! The ways to get a p-value, one to a file. `method.rs` holds the trait that they all implement.

mod asymptotic_cls;
mod berger_boos;
mod biased;
mod cls;
mod method;
mod plugin;
mod wilks;

use flavfit_input::config::{Calibration, Method};

use super::theory::BiasedFit;
use crate::likelihood::Need;
use crate::runner::Context;

pub use cls::{BANDS, beyond_band};
pub use method::{Evaluated, FEWEST_BEYOND, PValue, PValueMethod, SignalSide, TestPoint};
pub use wilks::Wilks;

/// The method that a scan or a hypothesis asks for, unless the treatment of theory errors has p-values of its own.
pub fn chosen<'c>(options: &Calibration, dof: u32, context: &Context<'c>) -> Box<dyn PValueMethod + 'c> {
    if let Some(fit) = BiasedFit::replacing_wilks(context.fitted) {
        let names = fit.names(context.interest.iter().map(|parameter| parameter.name.as_str()));
        return Box::new(biased::Biased { fit, names, objective: context.objective, dof });
    }
    match options.method() {
        // `auto` starts from the numbers of Wilks' theorem, and `inference/auto/` has toys check them.
        Method::Auto | Method::Wilks => Box::new(Wilks { dof }),
        Method::Plugin => Box::new(plugin::Plugin),
        Method::BergerBoos => Box::new(berger_boos::BergerBoos { beta: options.beta() }),
        Method::AsymptoticCls => Box::new(asymptotic_cls::AsymptoticCls::new(context)),
        Method::Cls => Box::new(cls::Cls { fitted: context.fitted, objective: context.objective }),
    }
}

/// What a method needs of the terms, and of the treatment of theory errors.
pub fn needs(method: Method) -> &'static [Need] {
    match method {
        Method::Auto | Method::Wilks => &[],
        Method::Plugin | Method::BergerBoos | Method::Cls => &[Need::UnbiasedStatistic, Need::Toys],
        Method::AsymptoticCls => &[Need::UnbiasedStatistic, Need::AsimovData],
    }
}
