//! What the name of a goal or a script, such as `test` or `lint`, says that it checks.

use crate::ledger::schema::CheckKind;
use crate::util::text::is_listed;

/// A command that is a check. Of two, the lesser says more: a test before a build, and a whole
/// suite before a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Recognised {
    pub kind: CheckKind,
    /// Only a part of the suite ran.
    pub partial: bool,
}

pub(super) fn kind_of_goal(name: &str) -> Option<CheckKind> {
    let kind = match name {
        "test" | "tests" | "t" | "check" | "verify" | "ci" | "unittest" => CheckKind::Test,
        "lint" | "clippy" | "vet" | "checkstyle" | "spotlessCheck" => CheckKind::Lint,
        "typecheck" | "type-check" | "types" | "check-types" | "tsc" | "mypy" => CheckKind::Types,
        "build" | "compile" | "package" | "assemble" | "all" => CheckKind::Build,
        _ => return None,
    };
    Some(kind)
}

/// Recognises `./scripts/test` and `sh run-tests.sh`.
pub(super) fn recognise_script(words: &[&str]) -> Option<Recognised> {
    let words = match words {
        [shell, rest @ ..] if is_listed("sh bash", shell) => rest,
        _ => words,
    };
    let (script, arguments) = words.split_first()?;

    // A bare `test` is the shell's own command.
    if !script.contains(['/', '.']) {
        return None;
    }

    let file_name = script.rsplit('/').next()?;
    let goal = file_name
        .trim_end_matches(".sh")
        .trim_start_matches("run")
        .trim_start_matches(['-', '_']);
    Some(Recognised {
        kind: kind_of_goal(goal)?,
        partial: arguments.iter().any(|word| !word.starts_with('-')),
    })
}
