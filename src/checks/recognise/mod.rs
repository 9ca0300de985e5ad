//! Tells the usual test, lint, type-check and build commands from their words.
//!
//! A command is a check if it is a tool such as `pytest`, a runner with a goal such as
//! `make test`, or a script with such a name. `../spellings.txt` has examples of each.

mod goals;
mod runners;
mod tools;
mod words;

pub(super) use goals::Recognised;
pub(super) use words::{moved_to, split, unwrapped};

use crate::util::text::is_listed;
use words::any_listed;

/// With one of these, the exit status says nothing.
const HIDES_FAILURE: &str = "--ignore-errors --exit-zero --fail-never -fn \
    -Dmaven.test.failure.ignore -Dmaven.test.failure.ignore=true";

const ONLY_INFORMS: &str = "--help -h --version -V";

/// These also run a package's program directly, as in `yarn jest`.
const RUNS_PACKAGE_PROGRAMS: &str = "yarn pnpm";

pub(super) fn recognise(argv: &[String]) -> Option<Recognised> {
    let words = unwrapped(argv);
    let (program, arguments) = words.split_first()?;

    let make_ignores_errors = *program == "make" && arguments.contains(&"-i");
    if make_ignores_errors || any_listed(HIDES_FAILURE, &words) || any_listed(ONLY_INFORMS, &words)
    {
        return None;
    }

    let tool_words = if is_listed(RUNS_PACKAGE_PROGRAMS, program) {
        arguments
    } else {
        &words
    };
    tools::recognise(tool_words)
        .or_else(|| runners::recognise(program, arguments))
        .or_else(|| goals::recognise_script(&words))
}
