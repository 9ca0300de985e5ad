//! The arguments of an MCP call that say where it acts.

use super::names::words;
use crate::host::json::Object;
use crate::util::env;
use crate::util::text::is_listed;

const MAX_DEPTH: usize = 3;
const MAX_PATHS: usize = 256;
const MAX_PATH_BYTES: usize = 1_024;
const MAX_OPERATION_BYTES: usize = 24;

// Each list has the names of arguments with their words run together.
const WORKING_DIR_NAMES: &str = "cwd workdir workingdir workingdirectory projectpath projectroot \
    projectdir repopath root rootdir rootpath basedir basepath workspaceroot";
const REMOTE_NAMES: &str = "owner repo repository repoid projectid bucket host hostname server \
    container containerid pod sandboxid connectionid device deviceid";

const PATH_WORDS: &str =
    "path paths file files filename filenames filepath dir directory folder uri";
const SOURCE_WORDS: &str = "source sources src from old";
const DESTINATION_WORDS: &str = "destination dest dst to new";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Path,
    Source,
    Destination,
    /// The destination of a move or a copy, and otherwise the path to act on.
    Target,
    /// The other paths are relative to it.
    WorkingDir,
    /// Only its value looks like a path.
    Unknown,
}

struct PathArgument {
    role: Role,
    path: String,
}

#[derive(Default)]
pub(super) struct Arguments {
    paths: Vec<PathArgument>,
    pub command: Option<String>,
    /// The one word that chooses among the things that the tool can do.
    pub operation: Option<String>,
    pub appends: bool,
    pub is_dry_run: bool,
    /// An argument names another machine, or a repository on one.
    pub is_remote: bool,
}

impl Arguments {
    pub fn of(input: &Object<'_>) -> Self {
        let mut operations = ["operation", "action", "command"]
            .into_iter()
            .filter_map(|key| input.nonempty_string(key));
        let is_one_word = |text: &String| text.len() <= MAX_OPERATION_BYTES && !text.contains(' ');

        let mut arguments = Self {
            command: input
                .nonempty_string("command")
                .or_else(|| input.nonempty_string("cmd")),
            operation: operations.find(is_one_word),
            appends: input.is_true("append") || input.word("mode") == "append",
            is_dry_run: input.is_true("dry_run") || input.is_true("dryRun"),
            is_remote: input
                .keys()
                .any(|key| input.has(key) && is_listed(REMOTE_NAMES, &words(key).concat())),
            paths: Vec::new(),
        };
        arguments.add_paths_in(input, MAX_DEPTH);
        arguments
    }

    fn add_paths_in(&mut self, object: &Object<'_>, depth: usize) {
        if depth == 0 {
            return;
        }

        for key in object.keys() {
            let role = Role::of(key);
            for text in object.strings(key) {
                self.add_path(role, &text);
            }

            self.add_paths_in(&object.object(key), depth - 1);
            for item in object.objects(key) {
                self.add_paths_in(&item, depth - 1);
            }
        }
    }

    fn add_path(&mut self, role: Role, text: &str) {
        let text = text.strip_prefix("file://").unwrap_or(text);
        let may_be_path = (1..=MAX_PATH_BYTES).contains(&text.len())
            && !text.contains(char::is_control)
            && !text.contains("://");
        let looks_like_path = text.contains(['/', '.']) && !text.contains(' ');
        if !may_be_path || (role == Role::Unknown && !looks_like_path) {
            return;
        }

        let path = match (text.strip_prefix("~/"), env::user_home()) {
            (Some(rest), Some(user_home)) => user_home.join(rest).to_string_lossy().into_owned(),
            _ => text.to_owned(),
        };
        if self.paths.len() < MAX_PATHS {
            self.paths.push(PathArgument { role, path });
        }
    }

    /// The paths that have one of `roles`, those of the first role first.
    pub fn all(&self, roles: &[Role]) -> Vec<&str> {
        let mut paths = Vec::new();
        for role in roles {
            let with_role = self.paths.iter().filter(|argument| argument.role == *role);
            paths.extend(with_role.map(|argument| argument.path.as_str()));
        }
        paths
    }

    pub fn first(&self, role: Role) -> Option<&str> {
        self.all(&[role]).first().copied()
    }

    pub fn possible_paths(&self) -> Vec<String> {
        let paths = self.paths.iter().map(|argument| argument.path.clone());
        paths.collect()
    }
}

impl Role {
    fn of(key: &str) -> Self {
        let words = words(key);
        if is_listed(WORKING_DIR_NAMES, &words.concat()) {
            return Self::WorkingDir;
        }

        // `old_path` is a path and `old_text` is not. `pathInProject` begins with its word.
        let names_path = words.last().is_some_and(|last| is_listed(PATH_WORDS, last))
            || words.first().is_some_and(|first| first == "path");
        if !names_path && words.len() != 1 {
            return Self::Unknown;
        }

        match words.first().map_or("", String::as_str) {
            first if is_listed(SOURCE_WORDS, first) => Self::Source,
            first if is_listed(DESTINATION_WORDS, first) => Self::Destination,
            "target" => Self::Target,
            _ if names_path => Self::Path,
            _ => Self::Unknown,
        }
    }
}
