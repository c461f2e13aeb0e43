//! Looks at the titles and comments of a table of values for what they say of its errors.

use crate::config::measurement::tables::headed::HeadedTable;
use crate::config::measurement::tables::{units, vocabulary};
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::ConfigNode;
use crate::config::syntax::sheet::Sheet;
use crate::warning::Code;

/// Doubts a remark by which the errors are not one standard deviation in the unit of the values, unless a heading or an
/// entry says what they are.
pub fn check(reader: &ConfigReader, sheet: &Sheet, table: &HeadedTable) {
    let entries = table.body.iter().flatten().filter_map(ConfigNode::as_text);
    let is_marked =
        |text: &str| text.contains('%') || matches!(units::unit_of(text), Some("fraction" | "absolute"));
    if table.texts().into_iter().chain(entries).any(is_marked) {
        return;
    }
    let title_count = (sheet.lines.len() - table.body.len()).saturating_sub(1);
    let lines = sheet.comments.iter().map(|comment| &comment.cells).chain(&sheet.lines[..title_count]);
    for line in lines.map(Vec::as_slice).chain(sheet.captions.chunks(1)) {
        let remark = line.iter().filter_map(ConfigNode::as_text).collect::<Vec<_>>().join(", ");
        if let Some(claim) = claim_about_errors(&remark) {
            let problem =
                line[0].problem(format!("this says that the errors {claim}, but their headings do not"));
            let help = "end the headings of shares with `[%]` or `[fraction]`, here or under `columns`; convert any \
                        other errors to 1σ in the unit of the values, and end one heading with `[absolute]`";
            return reader.doubt(Code::SuspectInput, problem.help(help));
        }
    }
}

fn claim_about_errors(remark: &str) -> Option<&'static str> {
    let words = vocabulary::words(remark);
    if !words
        .iter()
        .any(|word| ["err", "uncert", "sys"].iter().any(|start| word.starts_with(start)) || word == "stat")
    {
        None
    } else if units::says_percent(remark) || remark.to_lowercase().contains("relative") {
        Some("are shares of the values")
    } else if ["90%", "95%", "90 %", "95 %", "2 sigma", "2sigma", "2σ"]
        .iter()
        .any(|level| remark.contains(level))
    {
        Some("may be of another level than 1σ")
    } else if units::mixes_units(remark)
        || (units::says_scaled(remark) && !words.iter().any(|word| word.starts_with("val")))
    {
        Some("may have another unit than the values")
    } else {
        None
    }
}
