//! Our block in `.git/info/exclude`, which keeps personal files out of git without touching `.gitignore`.

use super::change::line_end;

const BEGIN: &str = "# hookledger: begin";
const END: &str = "# hookledger: end";

/// `text` with `add` in the block and `remove` out of it. An empty block is dropped.
pub fn update(text: &str, add: &[String], remove: &[String]) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let position = |mark: &str, from: usize| {
        lines
            .iter()
            .skip(from)
            .position(|line| line.trim() == mark)
            .map(|index| index + from)
    };
    let block = position(BEGIN, 0).and_then(|begin| Some((begin, position(END, begin)?)));
    let (head, old, tail) = block.map_or((&lines[..], &[][..], &[][..]), |(begin, end)| {
        (&lines[..begin], &lines[begin + 1..end], &lines[end + 1..])
    });
    let old: Vec<&str> = old.iter().map(|line| line.trim_end()).collect();
    let mut patterns: Vec<&str> = old
        .iter()
        .copied()
        .filter(|pattern| !remove.iter().any(|gone| gone == pattern))
        .collect();
    patterns.extend(
        add.iter()
            .map(String::as_str)
            .filter(|pattern| !old.contains(pattern)),
    );
    if patterns == old {
        return text.to_owned();
    }
    let (end, mut result) = (line_end(text), head.concat());
    if !patterns.is_empty() {
        result += if result.is_empty() || result.ends_with('\n') {
            ""
        } else {
            end
        };
        result.extend(
            [BEGIN]
                .into_iter()
                .chain(patterns)
                .chain([END])
                .flat_map(|line| [line, end]),
        );
    }
    result + &tail.concat()
}
