//! Reads the channels of a workspace. Each modifier gets its parameters, and is entered in the bins that it
//! acts on.

use indexmap::IndexMap;

use super::pyhf::{self, ModifierKind, WorkspaceFile};
use crate::config::syntax::node::{Read, quoted};
use crate::config::workspace::{Bin, BinnedSample, Channel};

/// The modifiers of one name, which share their parameters.
pub struct ModifierGroup {
    /// The kind of the modifiers. A `histosys` counts as a `normsys`, since the two may share a parameter.
    pub kind: ModifierKind,
    /// The parameters. Only a modifier that acts bin by bin has several.
    pub elements: Vec<ModifierElement>,
    /// The first element of a `staterror` in each channel where it has been met, by the index of the channel.
    channel_offsets: IndexMap<usize, usize>,
}

/// One parameter of a group of modifiers.
pub struct ModifierElement {
    /// The index of the parameter among all those of the workspace.
    pub parameter: usize,
    /// The sum of the nominal contents of the bins that it scales, if it acts bin by bin.
    pub nominal: f64,
    /// The sum of the squared errors of those contents.
    pub variance: f64,
}

/// Where a sample is in the workspace.
#[derive(Clone, Copy)]
struct SampleSite {
    channel: usize,
    sample: usize,
}

impl SampleSite {
    /// The JSON pointer to a `part` of the sample.
    fn pointer(self, part: &str) -> String {
        format!("/channels/{}/samples/{}/{part}", self.channel, self.sample)
    }
}

/// Refuses a list that has no entries, or not one for each of the channel's bins.
pub fn check_bin_count(
    length: usize,
    bin_count: usize,
    file: &WorkspaceFile,
    pointer: &dyn Fn() -> String,
) -> Read<()> {
    if length != bin_count || length == 0 {
        let message = format!("there are {length} bins, but the channel's first sample has {bin_count}");
        return Err(file.problem_at(&pointer(), message));
    }
    Ok(())
}

/// Reads channels, and numbers the parameters in the order in which it meets them.
pub struct ChannelReader<'a> {
    file: &'a WorkspaceFile,
    document: &'a pyhf::Document,
    /// The modifiers that have been met so far, by their names.
    pub groups: IndexMap<&'a str, ModifierGroup>,
    parameter_count: usize,
}

impl<'a> ChannelReader<'a> {
    pub fn new(file: &'a WorkspaceFile, document: &'a pyhf::Document) -> Self {
        Self { file, document, groups: IndexMap::new(), parameter_count: 0 }
    }

    /// Reads all channels, and returns them in the order of the file.
    pub fn read_channels(&mut self) -> Read<Vec<Channel>> {
        let given = &self.document.channels;
        // Parameters that span channels are numbered in the order of the channels' names.
        let mut by_name: Vec<_> = (0..given.len()).collect();
        by_name.sort_by_key(|&index| &given[index].name);
        let mut channels = vec![Channel::default(); given.len()];
        for index in by_name {
            channels[index] = self.read_channel(index)?;
        }
        Ok(channels)
    }

    fn read_channel(&mut self, index: usize) -> Read<Channel> {
        let file = self.file;
        let given = &self.document.channels[index];
        let Some(first_sample) = given.samples.first() else {
            return Err(file.problem_at(&format!("/channels/{index}/samples"), "there is no sample"));
        };
        if self.document.channels[..index].iter().any(|earlier| earlier.name == given.name) {
            return Err(file.problem_at(&format!("/channels/{index}/name"), "two channels have this name"));
        }
        let mut samples = Vec::new();
        for (sample_index, sample) in given.samples.iter().enumerate() {
            let site = SampleSite { channel: index, sample: sample_index };
            check_bin_count(sample.data.len(), first_sample.data.len(), file, &|| site.pointer("data"))?;
            if given.samples[..sample_index].iter().any(|earlier| earlier.name == sample.name) {
                return Err(file.problem_at(&site.pointer("name"), "two samples have this name"));
            }
            samples.push(self.read_sample(sample, site)?);
        }
        Ok(Channel { name: given.name.clone(), samples })
    }

    fn read_sample(&mut self, given: &'a pyhf::Sample, site: SampleSite) -> Read<BinnedSample> {
        let file = self.file;
        let bins = given.data.iter().map(|&nominal| Bin { nominal, ..Bin::default() }).collect();
        let mut sample = BinnedSample { name: given.name.clone(), normsys: Vec::new(), bins };
        for (index, modifier) in given.modifiers.iter().enumerate() {
            let pointer = || site.pointer(&format!("modifiers/{index}"));
            let is_same =
                |earlier: &pyhf::Modifier| earlier.kind == modifier.kind && earlier.name == modifier.name;
            if given.modifiers[..index].iter().any(is_same) {
                return Err(file.problem_at(&pointer(), "the sample has this modifier twice"));
            }
            let elements = self
                .elements_of(modifier, site.channel, given.data.len())
                .map_err(|reason| file.problem_at(&pointer(), reason))?;
            let data = ModifierData { modifier, file, pointer: &|| pointer() + "/data" };
            data.apply(elements, &mut sample)?;
        }
        Ok(sample)
    }

    /// The parameters that a modifier has in a channel. They are made when they are first met.
    ///
    /// It fails with the reason if the modifier does not fit the others of its name.
    fn elements_of(
        &mut self,
        modifier: &'a pyhf::Modifier,
        channel: usize,
        bin_count: usize,
    ) -> Result<&mut [ModifierElement], String> {
        let kind =
            if modifier.kind == ModifierKind::Histosys { ModifierKind::Normsys } else { modifier.kind };
        let new_group = || ModifierGroup { kind, elements: Vec::new(), channel_offsets: IndexMap::new() };
        let group = self.groups.entry(&modifier.name).or_insert_with(new_group);
        let known_count = group.elements.len();
        let name = quoted(&modifier.name);
        if group.kind != kind {
            return Err(format!("{name} is also a modifier of another type"));
        }
        let range = match kind {
            ModifierKind::Shapesys if known_count > 0 => {
                return Err(format!("the shapesys {name} is used twice, but belongs to one sample"));
            }
            ModifierKind::Shapefactor if known_count > 0 && known_count != bin_count => {
                return Err(format!("the shapefactor {name} has {known_count} bins elsewhere"));
            }
            ModifierKind::Shapesys | ModifierKind::Shapefactor => 0..bin_count,
            ModifierKind::Staterror => {
                let offset = *group.channel_offsets.entry(channel).or_insert(known_count);
                offset..offset + bin_count
            }
            ModifierKind::Histosys
            | ModifierKind::Normsys
            | ModifierKind::Lumi
            | ModifierKind::Normfactor => 0..1,
        };
        while group.elements.len() < range.end {
            group.elements.push(ModifierElement {
                parameter: self.parameter_count,
                nominal: 0.0,
                variance: 0.0,
            });
            self.parameter_count += 1;
        }
        Ok(&mut group.elements[range])
    }
}

/// The `data` of one modifier, which is still JSON, with what messages say of its place.
struct ModifierData<'a> {
    modifier: &'a pyhf::Modifier,
    file: &'a WorkspaceFile,
    pointer: &'a dyn Fn() -> String,
}

impl ModifierData<'_> {
    /// Enters the modifier, whose parameters are the `elements`, in its sample.
    fn apply(&self, elements: &mut [ModifierElement], sample: &mut BinnedSample) -> Read<()> {
        let bins = &mut sample.bins;
        let parameter = elements[0].parameter;
        match self.modifier.kind {
            ModifierKind::Normsys => sample.normsys.push((parameter, self.normsys_factors()?)),
            ModifierKind::Histosys => self.add_shifts(parameter, bins)?,
            ModifierKind::Lumi | ModifierKind::Normfactor => {
                self.check_is_null()?;
                for bin in bins {
                    bin.factors.push(parameter);
                }
            }
            ModifierKind::Shapefactor => {
                self.check_is_null()?;
                let no_errors = vec![0.0; bins.len()];
                add_factor_to_each_bin(elements, &no_errors, bins);
            }
            ModifierKind::Shapesys | ModifierKind::Staterror => {
                let errors: Vec<f64> = self.file.deserialize(&self.modifier.data, self.pointer)?;
                check_bin_count(errors.len(), bins.len(), self.file, self.pointer)?;
                add_factor_to_each_bin(elements, &errors, bins);
            }
        }
        Ok(())
    }

    /// Refuses data for a kind of modifier that takes none.
    fn check_is_null(&self) -> Read<()> {
        self.file.deserialize(&self.modifier.data, self.pointer)
    }

    /// The factors of a `normsys` at −1σ and at +1σ.
    fn normsys_factors(&self) -> Read<[f64; 2]> {
        let pyhf::Factors { lo, hi } = self.file.deserialize(&self.modifier.data, self.pointer)?;
        if lo <= 0.0 || hi <= 0.0 {
            let message = "a factor that is not positive would make the expectation negative or undefined";
            return Err(self.file.problem_at(&(self.pointer)(), message));
        }
        Ok([lo, hi])
    }

    /// Gives each bin that a `histosys` changes the parts of its shift that are odd and even in the
    /// `parameter`.
    fn add_shifts(&self, parameter: usize, bins: &mut [Bin]) -> Read<()> {
        let pyhf::Variations { lo_data, hi_data } =
            self.file.deserialize(&self.modifier.data, self.pointer)?;
        check_bin_count(lo_data.len(), bins.len(), self.file, &|| (self.pointer)() + "/lo_data")?;
        check_bin_count(hi_data.len(), bins.len(), self.file, &|| (self.pointer)() + "/hi_data")?;
        for (bin, (low, high)) in bins.iter_mut().zip(lo_data.into_iter().zip(hi_data)) {
            let odd = 0.5 * (high - low);
            let even = 0.5 * (high + low) - bin.nominal;
            if odd != 0.0 || even != 0.0 {
                bin.shifts.push((parameter, [odd, even]));
            }
        }
        Ok(())
    }
}

/// Scales each bin by its own element, and adds the bin's content and error to the sums that constrain that.
fn add_factor_to_each_bin(elements: &mut [ModifierElement], errors: &[f64], bins: &mut [Bin]) {
    for ((bin, element), error) in bins.iter_mut().zip(elements).zip(errors) {
        bin.factors.push(element.parameter);
        element.nominal += bin.nominal;
        element.variance += error * error;
    }
}
