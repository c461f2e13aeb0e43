//! Opens an earlier result of flavfit, one of whose scans is to serve as a likelihood curve or map.

use serde_json::Value as Json;

use crate::config::AngleUnit;
use crate::config::reader::Fields;
use crate::config::syntax::node::{Read, listed, unknown};
use crate::error::Problem;
use crate::versions::FORMAT;

pub struct StoredResult<'f> {
    json: Json,
    /// The keys of the config that name the result.
    fields: &'f Fields<'f>,
    /// What is to be taken from it, for messages.
    wanted: &'static str,
}

impl<'f> StoredResult<'f> {
    pub fn parse(fields: &'f Fields<'f>, text: &str, wanted: &'static str) -> Read<Self> {
        let mut result = Self { json: Json::Null, fields, wanted };
        result.json = serde_json::from_str(text).map_err(|error| result.unusable(&error.to_string()))?;
        if result.json["format"].as_u64().is_none_or(|format| format > u64::from(FORMAT)) {
            return Err(result.unusable("it is not a flavfit result of a format that this version knows"));
        }
        Ok(result)
    }

    /// The problem that the result does not give what is wanted.
    pub fn unusable(&self, reason: &str) -> Problem {
        self.fields.place.problem(format!("cannot take a {} from this result: {reason}", self.wanted))
    }

    /// The name and the record of the scan that the key `scan` gives, or else of the only one. Only those scans count
    /// that `is_suitable` accepts, and messages call them by the `noun`.
    pub fn chosen_scan(&self, noun: &str, is_suitable: impl Fn(&Json) -> bool) -> Read<(&str, &Json)> {
        let scans = self.json["scans"].as_object().into_iter().flatten();
        let names: Vec<_> =
            scans.filter(|(_, scan)| is_suitable(scan)).map(|(name, _)| name.as_str()).collect();
        let name = match (self.fields.get("scan"), &names[..]) {
            (_, []) => return Err(self.unusable(&format!("it has no {noun}s"))),
            (Some(node), _) => node.text()?,
            (None, &[only]) => only,
            (None, _) => {
                return Err(self.fields.missing("scan").help(format!("choose from {}", listed(names))));
            }
        };
        if !names.contains(&name) {
            return Err(unknown(self.fields.place, noun, name, names));
        }
        Ok((name, &self.json["scans"][name]))
    }

    /// The unit of a name that the result scanned, if that is an angle in degrees.
    pub fn angle_unit(&self, scanned_name: &str) -> Option<AngleUnit> {
        (self.json["variables"][scanned_name]["unit"] == "deg").then_some(AngleUnit::Degrees)
    }
}
