//! What the name of an MCP tool says that it does to a file.

use super::arguments::Arguments;
use super::names::{has_any, words};
use crate::util::text::is_listed;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Read,
    Edit,
    Overwrite,
    Delete,
    Move,
    Copy,
    MakeDir,
    /// Runs a command line.
    Run,
}

struct Verbs {
    words: &'static str,
    action: Action,
}

const VERBS: [Verbs; 8] = [
    Verbs {
        words: "read view cat",
        action: Action::Read,
    },
    Verbs {
        words: "edit multiedit patch replace insert append prepend update modify apply",
        action: Action::Edit,
    },
    Verbs {
        words: "write overwrite create save put truncate",
        action: Action::Overwrite,
    },
    Verbs {
        words: "delete remove rm rmdir unlink trash",
        action: Action::Delete,
    },
    Verbs {
        words: "move mv rename",
        action: Action::Move,
    },
    Verbs {
        words: "copy cp",
        action: Action::Copy,
    },
    Verbs {
        words: "mkdir",
        action: Action::MakeDir,
    },
    Verbs {
        words: "run exec execute start shell bash sh terminal",
        action: Action::Run,
    },
];

/// After one of these, a verb is only what is looked at, as in `preview_delete`.
const LOOKING_WORDS: &str = "get list search find show preview check validate can";
const DIRECTORY_WORDS: &str = "directory directories dir dirs folder folders";
/// Words that leave a verb to act on whole files.
const FILE_WORDS: &str = "file files path paths fs filesystem local workspace";
const FILLER_WORDS: &str = "a to or and new text binary multiple many batch recursive recursively \
    safe force tool";
/// Whatever is done to one of these is an edit of the file that holds it.
const PART_WORDS: &str = "line lines text content contents block string str regex symbol cell \
    notebook code edit edits diff patch";

impl Action {
    pub fn of(tool_name: &str, arguments: &Arguments) -> Option<Self> {
        let name = words(tool_name);

        // One tool may do several things, as an editor with `command: "view"` does.
        let is_about_files = has_any(&name, FILE_WORDS) || has_any(&name, "edit editor");
        let action = match &arguments.operation {
            Some(operation) if is_about_files => Self::named_by(&words(operation)),
            _ => Self::named_by(&name),
        }?;

        if action == Self::Overwrite && arguments.appends {
            return Some(Self::Edit);
        }
        Some(action)
    }

    fn named_by(words: &[String]) -> Option<Self> {
        let position = words
            .iter()
            .position(|word| Self::of_verb(word).is_some())?;
        let action = Self::of_verb(&words[position])?;
        let (before, after) = (&words[..position], &words[position + 1..]);
        if has_any(before, LOOKING_WORDS) {
            return None;
        }

        // What is acted on follows the verb, or else comes just before it, as in `file_delete`.
        let object = if after.is_empty() {
            &before[before.len().saturating_sub(1)..]
        } else {
            after
        };
        action.applied_to(object)
    }

    fn of_verb(word: &str) -> Option<Self> {
        let verbs = VERBS.iter().find(|verbs| is_listed(verbs.words, word))?;
        Some(verbs.action)
    }

    /// `None` if the object is no file, as in `remove_breakpoint`.
    fn applied_to(self, object: &[String]) -> Option<Self> {
        let is_whole_files = object.iter().all(|word| {
            let lists = [FILE_WORDS, DIRECTORY_WORDS, FILLER_WORDS];
            lists.iter().any(|list| is_listed(list, word)) || Self::of_verb(word).is_some()
        });
        let is_part = has_any(object, PART_WORDS);
        let names_file = has_any(object, FILE_WORDS);

        match self {
            Self::Run => Some(self),
            Self::Overwrite if is_whole_files && has_any(object, DIRECTORY_WORDS) => {
                Some(Self::MakeDir)
            }
            _ if is_whole_files && (names_file || !is_part) => Some(self),
            Self::Read | Self::Copy | Self::MakeDir => None,
            Self::Edit if names_file => Some(self),
            _ if is_part => Some(Self::Edit),
            _ => None,
        }
    }
}
