//! The trait that each command implements, and the entry that the registry makes of it.

use flavfit_engine::inference::Demand;
use flavfit_engine::likelihood::CompiledModel;
use flavfit_input::config::keys::{KeyGroup, KeySpec};
use flavfit_input::error::Result;
use flavfit_input::results::Focus;

use super::arguments::Arguments;
use super::context::{Answer, StudyContext};

/// One command that asks something of a config.
///
/// The constants describe it to the command line and to Python. A value of the type is one request, read and checked.
pub trait Study: Sized + 'static {
    /// The name of the subcommand and of the Python method.
    const NAME: &'static str;
    /// One sentence that says what it does.
    const HELP: &'static str;
    /// The keys that the study reads itself. Positional ones come first, in their order.
    const KEYS: &'static [KeySpec] = &[];
    /// Keys of a config's entry, such as a scan, that it takes too and hands to the config's reader.
    const ENTRY_KEYS: &'static [KeyGroup] = &[];
    /// Whether it may run toys through the runner. It then takes checkpoints, shards and Dask clusters.
    const RUNS_TOYS: bool = false;
    /// What it gives.
    const PRODUCT: Product = Product::Record;
    /// What its record is mainly about.
    const FOCUS: Option<Focus> = Some(Focus::Answer);

    /// What its files are named after, so that they do not replace those of another request.
    fn stem(_arguments: &Arguments) -> String {
        Self::NAME.to_owned()
    }

    /// Reads a request, and refuses one that does not fit the config. No fit has run yet.
    fn read(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self>;

    /// What the request needs of the likelihood. It is refused unless the terms and the theory errors offer that.
    fn needs(&self, compiled: &CompiledModel) -> Vec<Demand>;

    /// Does the work.
    fn run(&self, context: &StudyContext) -> Result<Answer>;
}

/// What a command gives, and so what the command line does with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    /// A record, which is shown, and saved with its tables and figures.
    Record,
    /// A record that is only shown.
    Audit,
    /// Tables of data, which are saved as CSV files in a folder named by the stem.
    Tables,
}

/// A [`Study`] as the registry holds it, whatever its type. The fields are the items of that trait.
pub struct Command {
    pub name: &'static str,
    pub help: &'static str,
    pub keys: &'static [KeySpec],
    pub entry_keys: &'static [KeyGroup],
    pub runs_toys: bool,
    pub product: Product,
    pub stem: fn(&Arguments) -> String,
    pub prepare: fn(&Arguments, &CompiledModel) -> Result<PreparedStudy>,
}

impl Command {
    /// The entry for the study `S`.
    pub const fn of<S: Study>() -> Self {
        Self {
            name: S::NAME,
            help: S::HELP,
            keys: S::KEYS,
            entry_keys: S::ENTRY_KEYS,
            runs_toys: S::RUNS_TOYS,
            product: S::PRODUCT,
            stem: S::stem,
            prepare: PreparedStudy::new::<S>,
        }
    }

    /// The keys that the command takes from the tables of a config.
    pub fn borrowed_keys(&self) -> impl Iterator<Item = &'static KeySpec> + use<> {
        self.entry_keys.iter().flat_map(|group| group.keys)
    }

    /// Every key that the command takes.
    pub fn all_keys(&self) -> impl Iterator<Item = &'static KeySpec> + use<> {
        self.keys.iter().chain(self.borrowed_keys())
    }
}

type Work = Box<dyn Fn(&StudyContext) -> Result<Answer>>;

/// A request that has been read, and can run once its needs have been checked.
pub struct PreparedStudy {
    pub demands: Vec<Demand>,
    focus: Option<Focus>,
    work: Work,
}

impl PreparedStudy {
    fn new<S: Study>(arguments: &Arguments, compiled: &CompiledModel) -> Result<Self> {
        let study = S::read(arguments, compiled)?;
        let demands = study.needs(compiled);
        Ok(Self { demands, focus: S::FOCUS, work: Box::new(move |context| study.run(context)) })
    }

    /// Whether any part of the request runs toys.
    pub fn has_toys(&self) -> bool {
        self.demands.iter().any(Demand::has_toys)
    }

    /// Whether any part of the request leaves it to `auto` to run toys.
    pub fn is_automatic(&self) -> bool {
        self.demands.iter().any(|demand| demand.is_automatic)
    }

    /// Does the work of the study.
    pub fn run(&self, context: &StudyContext) -> Result<Answer> {
        let mut answer = (self.work)(context)?;
        if let Answer::Record(record) = &mut answer {
            record.focus = self.focus;
        }
        Ok(answer)
    }
}
