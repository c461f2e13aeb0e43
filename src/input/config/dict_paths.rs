//! Names the entries of a Python dict as the user would reach them, such as `["scans"]["r"]["range"][0]`.
//!
//! The Python package hands a dict over as JSON with one entry on each line, indented by its depth. The user never
//! sees those lines, so messages must not count them.

/// The entries of one such text, in the order of its lines.
pub struct DictPaths(Vec<DictEntry>);

struct DictEntry {
    /// The byte at which its line starts.
    offset: usize,
    /// The index of the dict or the list that holds it. The whole has none.
    parent: Option<usize>,
    /// Its key or its index there, in brackets.
    subscript: String,
}

/// A dict or a list whose last line has not come yet.
struct OpenContainer {
    entry: usize,
    is_list: bool,
    length: usize,
}

impl DictPaths {
    pub fn of(json: &str) -> Self {
        let mut entries = Vec::new();
        let mut open: Vec<OpenContainer> = Vec::new();
        let mut offset = 0;
        for line in json.split_inclusive('\n') {
            let written = line.trim();
            if written.starts_with(['}', ']']) {
                open.pop();
            } else {
                let subscript =
                    open.last_mut().map(|container| container.next_subscript(written)).unwrap_or_default();
                entries.push(DictEntry {
                    offset,
                    parent: open.last().map(|container| container.entry),
                    subscript,
                });
                if written.ends_with(['{', '[']) {
                    open.push(OpenContainer {
                        entry: entries.len() - 1,
                        is_list: written.ends_with('['),
                        length: 0,
                    });
                }
            }
            offset += line.len();
        }
        Self(entries)
    }

    /// The subscripts that lead to the entry at this byte.
    pub fn path_to(&self, offset: usize) -> String {
        let entry = self.0.partition_point(|entry| entry.offset <= offset).checked_sub(1);
        let outwards = std::iter::successors(entry, |&inner| self.0[inner].parent);
        let subscripts: Vec<&str> = outwards.map(|entry| self.0[entry].subscript.as_str()).collect();
        subscripts.into_iter().rev().collect()
    }
}

impl OpenContainer {
    fn next_subscript(&mut self, line: &str) -> String {
        self.length += 1;
        if self.is_list {
            return format!("[{}]", self.length - 1);
        }
        let key = serde_json::Deserializer::from_str(line).into_iter::<String>().next().and_then(Result::ok);
        format!("[{:?}]", key.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_named_by_the_keys_and_indices_that_lead_to_it() {
        let json = format!("{:#}", serde_json::json!({"a": {"b: {": [1, [], {"c": 22}, 33]}, "d": 44}));
        let paths = DictPaths::of(&json);
        let path_to = |number: &str| paths.path_to(json.find(number).unwrap());
        assert_eq!(
            ["22", "33", "44", "{"].map(path_to),
            [r#"["a"]["b: {"][2]["c"]"#, r#"["a"]["b: {"][3]"#, r#"["d"]"#, ""]
        );
    }
}
