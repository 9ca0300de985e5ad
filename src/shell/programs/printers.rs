//! Programs whose output follows from their words: `echo`, `printf`, `dirname` and their like.

use std::path::Path;

use super::invocation::ProgramCall;
use crate::shell::options::Argument;
use crate::shell::walker::Walker;
use crate::shell::word::{Stream, Word, unescape_c};

/// A format is repeated for each value, so a long one could exhaust memory.
const MAX_REPEATED_FORMAT_BYTES: usize = 100;

impl Walker<'_> {
    pub(super) fn echo_or_printf(&mut self, name: &str, words: &[Word]) -> Stream {
        match words {
            _ if name == "echo" => echo(words).into_input(),
            [option, variable, rest @ ..] if option.is("-v") => {
                self.assign(&variable.spelling(), printf(rest));
                Stream::default()
            }
            [first, ..] if first.may_be_any_option() || first.spelling().starts_with("-v") => {
                self.doubt_all_variables();
                self.give_up()
            }
            _ => printf(words).into_input(),
        }
    }

    /// Walks `dirname`, `basename` or `realpath`.
    pub(super) fn printed_path(&self, call: &ProgramCall<'_>) -> Stream {
        let [word @ Word::Text(path)] = call.words else {
            return Stream::SomeName;
        };

        let path = Path::new(path);
        let printed = match call.name {
            // These fail, or print nothing.
            "realpath" | "basename" if word.is("") => Some(String::new()),
            "realpath" => self
                .path_of(word)
                .map(|path| self.surroundings.resolve(&path)),
            "basename" => None,
            _ => match path.parent().and_then(Path::to_str) {
                None if path.has_root() => Some("/".to_owned()),
                None | Some("") => Some(".".to_owned()),
                Some(parent) => Some(parent.to_owned()),
            },
        };
        printed.map_or(Stream::SomeName, |text| Stream::line(&text))
    }
}

/// What a program such as `date` prints, unless its format could make that an option.
pub(super) fn printed_name(words: &[Word]) -> Stream {
    let is_plain = |text: &str| !text.contains("+-") && !text.contains(" -");
    if words.iter().all(|word| word.text().is_some_and(is_plain)) {
        Stream::SomeName
    } else {
        Stream::Unknown
    }
}

fn echo(words: &[Word]) -> Word {
    let Some(texts) = words.iter().map(Word::text).collect::<Option<Vec<_>>>() else {
        return Word::Unknown;
    };
    match &texts[..] {
        ["-n", rest @ ..] => Word::Text(rest.join(" ")),
        ["-e", rest @ ..] => unescape_c(&(rest.join(" ") + "\n")),
        [first, ..] if first.starts_with("-n") || first.starts_with("-e") => Word::Unknown,
        // Some shells resolve escapes here, and others do not.
        all if all.iter().any(|text| text.contains('\\')) => Word::Unknown,
        all => Word::Text(all.join(" ") + "\n"),
    }
}

/// Knows the formats that have no other directive than `%s`.
fn printf(words: &[Word]) -> Word {
    let [Word::Text(format), values @ ..] = words else {
        return Word::Unknown;
    };
    let Word::Text(format) = unescape_c(format) else {
        return Word::Unknown;
    };
    let slots = format.matches("%s").count();
    if format == "--" || format.matches('%').count() != slots {
        return Word::Unknown;
    }
    if slots == 0 || values.is_empty() {
        return Word::Text(format.replace("%s", ""));
    }
    if format.len() >= MAX_REPEATED_FORMAT_BYTES {
        return Word::Unknown;
    }

    let mut printed = Word::from("");
    for group in values.chunks(slots) {
        for (index, text) in format.split("%s").enumerate() {
            printed = printed.append(Word::from(text));
            if let Some(value) = group.get(index) {
                printed = printed.append(value.clone());
            }
        }
    }
    printed
}
