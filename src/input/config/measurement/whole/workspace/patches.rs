//! Applies JSON Patches (RFC 6902) to a workspace, from files of their own or from pyhf's patch sets.

use std::io;

use md5::Md5;
use serde::Serialize;
use serde_json::Value as Json;
use serde_json::ser::{Formatter, Serializer};
use sha2::{Digest, Sha256};

use crate::config::keys;
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Read, listed, quoted, unknown};
use crate::warning::Code;

/// Applies the `patches` to a workspace in their order.
pub fn apply(reader: &ConfigReader, workspace: &Json, patches: &[ConfigNode]) -> Read<Json> {
    let mut patched = workspace.clone();
    for node in patches {
        let patch = read_patch(reader, node, [workspace, &patched])?;
        json_patch::patch(&mut patched, &patch).map_err(|error| {
            node.problem(format!(
                "this patch does not apply: its operation {} at {} fails, since {}",
                error.operation, error.path, error.kind
            ))
        })?;
    }
    Ok(patched)
}

/// Reads one patch. A patch set must have been made for one of the `targets`.
fn read_patch(reader: &ConfigReader, node: &ConfigNode, targets: [&Json; 2]) -> Read<json_patch::Patch> {
    let (file, fields) = reader.fields_or(node, &keys::PATCH, "file")?;
    let file = file.ok_or_else(|| fields.missing("file"))?;
    let unreadable =
        |error: serde_json::Error| file.problem(format!("this is no JSON Patch, and no patch set: {error}"));
    let json: Json = serde_json::from_str(&reader.open(file)?.text).map_err(unreadable)?;
    let Some(patch_set) = json.get("patches").and_then(Json::as_array) else {
        fields.refuse(&["name"], "picks a patch from a patch set, which this file is not");
        return serde_json::from_value(json).map_err(unreadable);
    };
    let chosen = choose_patch(&fields, patch_set)?;
    let digests = &json["metadata"]["digests"];
    if digests["sha256"].is_null() && digests["md5"].is_null() {
        reader.note(file.problem("this patch set states no digest, so it could be for any workspace"));
    } else if !targets.into_iter().any(|target| has_digests(target, digests)) {
        let message =
            format!("the patch set {} is for a workspace with another digest", quoted(file.text()?));
        let help = "use the workspace that it was published with; to apply a patch to another, save it alone, \
                    as `pyhf patchset extract` does";
        reader.doubt(Code::SuspectInput, file.problem(message).help(help));
    }
    serde_json::from_value(chosen["patch"].clone()).map_err(unreadable)
}

/// The entry of a patch set that the key `name` chooses.
fn choose_patch<'a>(fields: &Fields<'_>, patch_set: &'a [Json]) -> Read<&'a Json> {
    let names = || patch_set.iter().map(|patch| patch["metadata"]["name"].as_str().unwrap_or_default());
    let Some(node) = fields.get("name") else {
        return Err(fields.missing("name").help(format!("choose from {}", listed(names()))));
    };
    let wanted = node.text()?;
    match &patch_set.iter().zip(names()).filter(|(_, name)| *name == wanted).collect::<Vec<_>>()[..] {
        [] => Err(unknown(&node.place, "patch", wanted, names())),
        [(patch, _)] => Ok(patch),
        _ => Err(node.problem(format!("several patches of this set are called {}", quoted(wanted)))),
    }
}

/// Whether a workspace has all the `digests` that a patch set states. pyhf's schema knows these two.
fn has_digests(workspace: &Json, digests: &Json) -> bool {
    let text = as_python_dumps(workspace);
    let agrees = |algorithm: &str, digest: String| {
        digests[algorithm].as_str().is_none_or(|stated| stated.eq_ignore_ascii_case(&digest))
    };
    agrees("sha256", format!("{:x}", Sha256::digest(&text)))
        && agrees("md5", format!("{:x}", Md5::digest(&text)))
}

/// The bytes that pyhf takes the digest of: those of Python's `json.dumps`, with `sort_keys` and without `ensure_ascii`.
fn as_python_dumps(json: &Json) -> Vec<u8> {
    let mut sorted = json.clone();
    sorted.sort_all_objects();
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    let _ = sorted.serialize(&mut Serializer::with_formatter(&mut bytes, PythonStyle));
    bytes
}

/// Spaces after commas and colons, and numbers as Python's `repr` writes them.
struct PythonStyle;

impl Formatter for PythonStyle {
    fn begin_array_value<W: ?Sized + io::Write>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        writer.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: ?Sized + io::Write>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(writer, first)
    }

    fn begin_object_value<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(b": ")
    }

    /// Rust's debug form turns to a power of ten where Python does, which then gives it a sign and two digits.
    fn write_f64<W: ?Sized + io::Write>(&mut self, writer: &mut W, number: f64) -> io::Result<()> {
        let written = format!("{number:?}");
        match written.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
            Some((digits, power)) => write!(writer, "{digits}e{power:+03}"),
            None => writer.write_all(written.as_bytes()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workspace_is_written_as_python_writes_it() {
        let json = serde_json::from_str(r#"{"µ\n":[1,1.0,1E-5,0.0001,1e15,1e16,-2.5e100],"B":null,"a":{}}"#)
            .unwrap();
        let dumps =
            r#"{"B": null, "a": {}, "µ\n": [1, 1.0, 1e-05, 0.0001, 1000000000000000.0, 1e+16, -2.5e+100]}"#;
        assert_eq!(String::from_utf8(as_python_dumps(&json)).unwrap(), dumps);
    }
}
