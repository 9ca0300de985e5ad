//! Splitting the names of tools and arguments into words.

use crate::util::text::is_listed;

/// The words of a name such as `write_file`, `write-file` or `writeFile`, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_ascii_lowercase();
        spaced.push(letter.to_ascii_lowercase());
    }

    let parts = spaced.split(|letter: char| !letter.is_ascii_alphanumeric());
    parts
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

pub(super) fn has_any(words: &[String], list: &str) -> bool {
    words.iter().any(|word| is_listed(list, word))
}
