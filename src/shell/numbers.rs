//! The parser panics on a number that is too large for a file descriptor, a `~N` or a `{N..M}`.

use brush_parser::Token;

/// Puts an empty string before each such number, so that it is plain text, as it is to the shell.
pub(super) fn defuse(token: &mut Token) {
    let Token::Word(word, _) = token else { return };
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if is_number(word) && word.parse::<i32>().is_err() {
        word.insert_str(0, "\"\"");
    } else if word.contains('~') || (word.contains('{') && word.contains("..")) {
        let runs = word
            .as_bytes()
            .chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
        let lead = |run: &str| {
            if is_number(run) && run.parse::<i64>().is_err() {
                "\"\""
            } else {
                ""
            }
        };
        *word = runs
            .filter_map(|run| std::str::from_utf8(run).ok())
            .flat_map(|run| [lead(run), run])
            .collect();
    }
}
