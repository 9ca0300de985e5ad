//! Our block in `.git/info/exclude`, which hides personal files without touching `.gitignore`.

use crate::util::file_draft::line_ending;

const BEGIN: &str = "# hookledger: begin";
const END: &str = "# hookledger: end";

/// An exclude file, split at our block. A file without one is all `before`.
struct Sections<'a> {
    before: String,
    patterns: Vec<&'a str>,
    after: String,
}

impl<'a> Sections<'a> {
    fn of(text: &'a str) -> Self {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();

        if let Some(begin) = lines.iter().position(|line| line.trim() == BEGIN)
            && let Some(end) = (begin..lines.len()).find(|at| lines[*at].trim() == END)
        {
            let block = &lines[begin + 1..end];
            return Self {
                before: lines[..begin].concat(),
                patterns: block.iter().map(|line| line.trim_end()).collect(),
                after: lines[end + 1..].concat(),
            };
        }

        Self {
            before: text.to_owned(),
            patterns: Vec::new(),
            after: String::new(),
        }
    }
}

/// `text` with the patterns of `add` in the block and those of `remove` out of it.
/// An empty block is dropped.
pub fn update(text: &str, add: &[String], remove: &[String]) -> String {
    let old = Sections::of(text);

    let mut patterns = old.patterns.clone();
    patterns.retain(|pattern| !remove.iter().any(|removed| removed == pattern));
    for pattern in add {
        if !old.patterns.contains(&pattern.as_str()) {
            patterns.push(pattern);
        }
    }
    if patterns == old.patterns {
        return text.to_owned();
    }

    let mut updated = old.before;
    if !patterns.is_empty() {
        let ending = line_ending(text);
        if !updated.is_empty() && !updated.ends_with('\n') {
            updated += ending;
        }
        let block = patterns.join(ending);
        updated += &format!("{BEGIN}{ending}{block}{ending}{END}{ending}");
    }
    updated + &old.after
}
