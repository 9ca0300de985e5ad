//! Programs whose operands name goals or scripts: `make test`, `mvn verify`, `npm run test:unit`.

use super::goals::{Recognised, kind_of_goal};
use super::tools::{JS_FILTERS, JS_IDLE};
use crate::ledger::schema::CheckKind;
use crate::shell::options::{Args, OptionStyle};
use crate::util::text::is_listed;

struct Runner {
    programs: &'static str,
    family: Family,
    /// Options that take a value.
    valued: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Make,
    Java,
    Node,
}

#[rustfmt::skip]
const RUNNERS: &[Runner] = &[
    Runner { programs: "make gmake just task", family: Family::Make, valued: "-C -f -j -l" },
    Runner { programs: "mvn mvnw", family: Family::Java, valued: "-P -T -f -s" },
    Runner { programs: "gradle gradlew", family: Family::Java, valued: "-p -x" },
    Runner { programs: "npm pnpm yarn bun", family: Family::Node,
             valued: "--prefix -C --dir --cwd" },
];

/// Options that take a value, and pick a part of the project.
const FILTERS: &str = "--tests -pl --projects -w --workspace --filter -F";

/// With one of these, the goal may not have run.
const IDLE: &str = "-n --dry-run --just-print -m --list --if-present";

/// An assignment with one of these in it, such as `TEST=login`, is taken to pick a part.
const FILTER_VARIABLES: [&str; 4] = ["TEST", "ARGS", "FILTER", "PKG"];

/// Maven and Gradle run the tests on the way to these goals.
const JAVA_GOALS_THAT_TEST: &str = "build package install";

/// What divides a goal such as `test:unit` or `test-api`.
const GOAL_SEPARATORS: [char; 3] = [':', '-', '_'];

/// A goal such as `test:ci` is still the whole suite.
const WHOLE_SUITE_SUFFIXES: &str = "all ci coverage";

pub(super) fn recognise(program: &str, arguments: &[&str]) -> Option<Recognised> {
    let runner = RUNNERS
        .iter()
        .find(|runner| is_listed(runner.programs, program))?;
    let valued = [runner.valued, FILTERS].join(" ");
    let command = RunnerCommand {
        program,
        family: runner.family,
        arguments,
        args: OptionStyle::WholeWords.parse(arguments, &valued),
    };

    if command.args.has(IDLE) {
        return None;
    }
    let mut recognised = match runner.family {
        Family::Node => command.node_script()?,
        Family::Make | Family::Java => command.best_goal()?,
    };
    recognised.partial |= command.is_filtered();
    Some(recognised)
}

struct RunnerCommand<'a> {
    program: &'a str,
    family: Family,
    arguments: &'a [&'a str],
    args: Args<&'a str>,
}

impl RunnerCommand<'_> {
    /// The operands, without assignments such as `CC=clang`.
    fn goals(&self) -> impl Iterator<Item = &str> {
        let operands = self.args.operands.iter().copied();
        operands.filter(|operand| !operand.contains('='))
    }

    /// A package manager runs one script, and passes the other words on to it.
    fn node_script(&self) -> Option<Recognised> {
        let mut words = self
            .goals()
            .filter(|word| !is_listed("run run-script", word));
        let script = words.next()?;

        // `npm ci` installs packages, while `npm run ci` is a script.
        let installs = script == "ci" && !self.arguments.contains(&"run");
        if installs || self.args.has(JS_IDLE) {
            return None;
        }

        let mut recognised = self.goal(script)?;
        recognised.partial |= words.next().is_some() || self.args.has(JS_FILTERS);
        Some(recognised)
    }

    /// Of several goals, the one that says most counts. A bare `make` builds.
    fn best_goal(&self) -> Option<Recognised> {
        if self.goals().next().is_none() && is_listed("make gmake", self.program) {
            return Some(Recognised {
                kind: CheckKind::Build,
                partial: false,
            });
        }
        self.goals().filter_map(|goal| self.goal(goal)).min()
    }

    fn goal(&self, goal: &str) -> Option<Recognised> {
        if goal.contains("watch") {
            return None;
        }

        let stem = stem(goal);
        let exact_kind = kind_of_goal(goal);
        let mut kind = if self.family == Family::Java && is_listed(JAVA_GOALS_THAT_TEST, stem) {
            CheckKind::Test
        } else {
            exact_kind.or_else(|| kind_of_goal(stem))?
        };
        if kind == CheckKind::Test && self.skips_tests() {
            kind = CheckKind::Build;
        }

        let mut suffixes = goal.split(GOAL_SEPARATORS).skip(1);
        let is_whole = exact_kind.is_some()
            || stem == goal
            || suffixes.any(|suffix| is_listed(WHOLE_SUITE_SUFFIXES, suffix));
        Some(Recognised {
            kind,
            partial: !is_whole,
        })
    }

    fn skips_tests(&self) -> bool {
        let is_skip_property =
            |word: &&str| word.starts_with("-DskipTests") || word.starts_with("-Dmaven.test.skip");
        let excludes_test_task = self.arguments.windows(2).any(|pair| pair == ["-x", "test"]);
        excludes_test_task || self.arguments.iter().any(is_skip_property)
    }

    /// Whether an option or a variable narrows the run, whatever the goal.
    fn is_filtered(&self) -> bool {
        let is_filter_variable = |word: &&str| {
            word.contains('=') && FILTER_VARIABLES.iter().any(|name| word.contains(name))
        };
        let assigns_filter =
            self.family != Family::Java && self.args.operands.iter().any(is_filter_variable);
        assigns_filter || self.args.has(FILTERS) || self.args.has("-Dtest")
    }
}

/// The word `test` in `test:unit`, in `test-api` and in Gradle's `:app:test`.
fn stem(goal: &str) -> &str {
    let stem = if goal.starts_with(':') {
        goal.rsplit(':').next()
    } else {
        goal.split(GOAL_SEPARATORS).next()
    };
    stem.unwrap_or(goal)
}
