//! Telling the usual test, lint, type-check and build commands from their words.

use crate::ledger::schema::CheckKind::{self, Build, Lint, Test, Types};
use crate::util::text::is_listed;

/// What runs the rest of its words, after options of its own.
const WRAPPERS: [&str; 20] = [
    "uv run",
    "uvx",
    "poetry run",
    "pipenv run",
    "pdm run",
    "hatch run",
    "rye run",
    "pixi run",
    "pipx run",
    "npx",
    "bunx",
    "pnpx",
    "npm exec",
    "pnpm exec",
    "pnpm dlx",
    "yarn exec",
    "yarn dlx",
    "bundle exec",
    "coverage run",
    "xvfb-run",
];
const WRAPPER_VALUED: &str =
    "--with --python --group --extra --from --package -p --project --directory";

struct Tool {
    /// Alternatives are separated by `|`.
    command: &'static str,
    kind: CheckKind,
    /// Options that pick a part of the suite.
    filters: &'static str,
    /// Other options that take a value.
    valued: &'static str,
    /// Operands that still mean everything. With `*`, all do.
    whole: &'static str,
    /// With one of these it checks nothing.
    idle: &'static str,
    /// It is a check only with one of these.
    needs: &'static str,
}

const fn tool(
    command: &'static str,
    kind: CheckKind,
    filters: &'static str,
    valued: &'static str,
    whole: &'static str,
    idle: &'static str,
) -> Tool {
    Tool {
        command,
        kind,
        filters,
        valued,
        whole,
        idle,
        needs: "",
    }
}

const fn with(needs: &'static str, command: &'static str, kind: CheckKind) -> Tool {
    Tool {
        needs,
        ..tool(command, kind, "", "", "*", "")
    }
}

const CARGO_PARTS: &str = "-p --package --test --lib --bin --bins --doc --example --exclude --skip --ignored -E --filterset --partition";
const CARGO_VALUED: &str = "--features -F --target --profile -P -j --jobs --manifest-path --color --message-format --target-dir --test-threads --retries -D -W -A --format";
const JS_PARTS: &str = "-t --testNamePattern --testPathPattern --testPathPatterns -g --grep -o --onlyChanged --changed --findRelatedTests --shard --project --test-name-pattern --test-only --filter";
const JS_VALUED: &str = "-c --config --reporter --reporters --maxWorkers --workers --timeout -r --require --import --test-reporter";
const JS_IDLE: &str = "--watch --watchAll --listTests --list --ui list watch";
const EVERYTHING: &str = ". ./ ./... ... src src/ test tests test/ tests/ ./tests ./test";

#[rustfmt::skip]
const TOOLS: &[Tool] = &[
    tool("cargo test|cargo t|cargo nextest run|cargo llvm-cov", Test, CARGO_PARTS, CARGO_VALUED, "", "--no-run --list"),
    tool("cargo clippy", Lint, "-p --package", CARGO_VALUED, "*", ""),
    tool("cargo check|cargo c", Types, "-p --package", CARGO_VALUED, "", ""),
    tool("cargo build|cargo b", Build, "-p --package --bin --example", CARGO_VALUED, "", ""),
    with("--check", "cargo fmt|black|isort|prettier|ruff format|deno fmt", Lint),
    tool("pytest|py.test", Test, "-k -m --lf --last-failed --deselect --ignore --sw", "-n -p -c -W -o -r --tb --cov --cov-report --maxfail --rootdir --timeout --durations --junitxml --color", EVERYTHING, "--collect-only --co --fixtures"),
    tool("unittest|manage.py test", Test, "-k", "-s -p -t", "discover tests", ""),
    tool("tox|nox", Test, "-e -s -k", "-c", "run", "-l --list"),
    tool("ruff check|flake8|pylint|eslint|biome check|biome lint|biome ci|oxlint|golangci-lint run|staticcheck|shellcheck|deno lint", Lint, "", "", "*", "--watch"),
    tool("mypy|pyright|basedpyright|ty check|tsc|vue-tsc|svelte-check|deno check", Types, "", "", "*", "--watch -w --init"),
    tool("jest|vitest run|vitest|mocha|ava|playwright test|cypress run|bun test|deno test|node --test", Test, JS_PARTS, JS_VALUED, EVERYTHING, JS_IDLE),
    tool("vite build|next build|go build", Build, "", "", "*", "--watch"),
    tool("go test", Test, "-run -skip -short", "-count -timeout -tags -p -parallel -coverprofile -covermode", "./... ... . ./", "-list -c"),
    tool("go vet", Lint, "", "", "*", ""),
    tool("ctest", Test, "-R -E -L", "-j --test-dir -C", "", "-N"),
];

/// Programs whose operands name goals or scripts, with their options that take a value.
const RUNNERS: &[(&str, &str)] = &[
    ("make gmake just task", "-C -f -j -l"),
    ("mvn mvnw", "-P -T -f -s"),
    ("gradle gradlew", "-p -x"),
    ("npm pnpm yarn bun", "--prefix -C --dir --cwd"),
];
const RUNNER_PARTS: &str = "--tests -pl --projects -w --workspace --filter -F";
const RUNNER_IDLE: &str = "-n --dry-run --just-print -m --list --if-present";
/// With one of these, the exit status says nothing.
const FORGIVING: &str = "--ignore-errors --exit-zero --fail-never -fn -Dmaven.test.failure.ignore -Dmaven.test.failure.ignore=true";
const GOALS: &[(&str, CheckKind)] = &[
    ("test tests t check verify ci unittest", Test),
    ("lint clippy vet checkstyle spotlessCheck", Lint),
    ("typecheck type-check types check-types tsc mypy", Types),
    ("build compile package assemble all", Build),
];

#[derive(Debug, PartialEq)]
pub(super) struct Recognised {
    pub kind: CheckKind,
    /// Only a part of the suite ran.
    pub partial: bool,
}

fn skip_options<'a, 'w>(mut words: &'a [&'w str], valued: &str) -> &'a [&'w str] {
    while let Some(option) = words.first().filter(|word| word.starts_with(['-', '+'])) {
        words = words
            .get(1 + usize::from(is_listed(valued, option))..)
            .unwrap_or_default();
    }
    words
}

fn after<'a, 'w>(words: &'a [&'w str], command: &str) -> Option<&'a [&'w str]> {
    command.split(' ').try_fold(words, |rest, part| {
        // `cargo +nightly --locked test`.
        let rest = if part.starts_with('-') || rest.len() == words.len() {
            rest
        } else {
            skip_options(rest, "")
        };
        rest.split_first()
            .filter(|(first, _)| **first == part)
            .map(|(_, rest)| rest)
    })
}

/// The words of the program that really runs, which is named without its directory.
pub(super) fn unwrapped(argv: &[String]) -> Vec<&str> {
    let mut words: Vec<&str> = argv.iter().map(String::as_str).collect();
    loop {
        let Some(program) = words.first_mut() else {
            return words;
        };
        let is_installed = ["bin/", "/gradlew", "/mvnw", "manage.py"]
            .iter()
            .any(|mark| program.contains(mark));
        *program = if is_installed {
            program.rsplit('/').next().unwrap_or_default()
        } else {
            program
        };
        let is_python =
            program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python";
        let inner = match &words[..] {
            [_, "-m", rest @ ..] if is_python => Some(rest),
            [_, rest @ ..]
                if is_python
                    && rest
                        .first()
                        .is_some_and(|script| script.ends_with("manage.py")) =>
            {
                Some(rest)
            }
            _ => WRAPPERS
                .iter()
                .find_map(|wrapper| after(&words, wrapper))
                .map(|rest| skip_options(rest, WRAPPER_VALUED)),
        };
        match inner {
            Some(inner) => words = inner.to_vec(),
            None => return words,
        }
    }
}

/// The directory that an option such as `make -C` moves the run to.
pub(super) fn moved_to<'w>(words: &[&'w str]) -> Option<&'w str> {
    let takes_c = words
        .first()
        .is_some_and(|program| is_listed("make gmake pnpm go", program));
    words.iter().enumerate().find_map(|(index, word)| {
        let (option, attached) = word
            .split_once('=')
            .map_or((*word, None), |(option, value)| (option, Some(value)));
        let value = || attached.or(words.get(index + 1).copied());
        match option {
            "--prefix" | "--dir" | "--cwd" | "--directory" => value(),
            "--manifest-path" => value()?.strip_suffix("Cargo.toml"),
            "-C" if takes_c => value(),
            _ => word.strip_prefix("-C").filter(|_| takes_c),
        }
    })
}

/// The names of the options, and the operands.
pub(super) fn split<'w>(words: &[&'w str], valued: &[&str]) -> (Vec<&'w str>, Vec<&'w str>) {
    let (mut options, mut operands, mut rest) = (Vec::new(), Vec::new(), words.iter());
    while let Some(word) = rest.next() {
        if !word.starts_with('-') {
            operands.push(*word);
            continue;
        }
        options.push(word.split('=').next().unwrap_or_default());
        if valued.iter().any(|names| is_listed(names, word))
            && rest
                .clone()
                .next()
                .is_some_and(|next| !next.starts_with('-'))
        {
            rest.next();
        }
    }
    (options, operands)
}

fn any_in(list: &str, words: &[&str]) -> bool {
    words.iter().any(|word| is_listed(list, word))
}

fn as_tool(words: &[&str]) -> Option<Recognised> {
    let (tool, rest) = TOOLS.iter().find_map(|tool| {
        Some((
            tool,
            tool.command
                .split('|')
                .find_map(|command| after(words, command))?,
        ))
    })?;
    let (options, operands) = split(rest, &[tool.valued, tool.filters]);
    let is_idle = any_in(tool.idle, &options)
        || any_in(tool.idle, &operands)
        || !(tool.needs.is_empty() || any_in(tool.needs, &options));
    let partial = any_in(tool.filters, &options)
        || (tool.whole != "*"
            && operands
                .iter()
                .any(|operand| !is_listed(tool.whole, operand)));
    (!is_idle).then_some(Recognised {
        kind: tool.kind,
        partial,
    })
}

/// `make test`, `mvn clean verify`, `npm run test:unit`.
fn as_runner(words: &[&str]) -> Option<Recognised> {
    let (program, rest) = words.split_first()?;
    let (names, valued) = RUNNERS
        .iter()
        .find(|(names, _)| is_listed(names, program))?;
    let (is_node, is_java) = (
        names.starts_with("npm"),
        names.starts_with("mvn") || names.starts_with("gradle"),
    );
    let (options, mut goals) = split(rest, &[valued, RUNNER_PARTS]);
    let is_assigned = !is_java
        && goals.iter().any(|goal| {
            goal.contains('=')
                && ["TEST", "ARGS", "FILTER", "PKG"]
                    .iter()
                    .any(|name| goal.contains(name))
        });
    goals.retain(|goal| !(goal.contains('=') || is_node && is_listed("run run-script", goal)));
    if is_node && goals.first().is_some_and(|goal| is_listed("ci", goal)) && !rest.contains(&"run")
        || any_in(RUNNER_IDLE, &options)
    {
        return None;
    }
    let passed_on = is_node && (goals.len() > 1 || any_in(JS_PARTS, &options));
    let skips_tests = rest
        .iter()
        .any(|word| word.starts_with("-DskipTests") || word.starts_with("-Dmaven.test.skip"))
        || rest.windows(2).any(|pair| pair == ["-x", "test"]);
    let of_goal = |goal: &&str| {
        // `test:unit`, `test-api` and Gradle's `:app:test` are parts of the whole.
        let stem = if goal.starts_with(':') {
            goal.rsplit(':').next()?
        } else {
            goal.split([':', '-', '_']).next()?
        };
        let find = |name: &str| {
            GOALS
                .iter()
                .find(|(names, _)| is_listed(names, name))
                .map(|(_, kind)| *kind)
        };
        let java_kind = (is_java && is_listed("build package install", stem)).then_some(Test);
        let kind = java_kind
            .or_else(|| find(goal))
            .or_else(|| find(stem))
            .filter(|_| !goal.contains("watch"))?;
        let is_part = find(goal).is_none()
            && stem != *goal
            && !any_in(
                "all ci coverage",
                &goal.split([':', '-', '_']).skip(1).collect::<Vec<_>>(),
            );
        Some((
            if skips_tests && kind == Test {
                Build
            } else {
                kind
            },
            is_part,
        ))
    };
    let bare_make = (goals.is_empty() && names.starts_with("make") && program.ends_with("make"))
        .then_some((Build, false));
    let (kind, is_part) = goals
        .iter()
        .take(if is_node { 1 } else { usize::MAX })
        .filter_map(of_goal)
        .min()
        .or(bare_make)?;
    let partial = is_part
        || passed_on
        || is_assigned
        || any_in(RUNNER_PARTS, &options)
        || options.contains(&"-Dtest");
    (!(is_node && any_in(JS_IDLE, &options))).then_some(Recognised { kind, partial })
}

/// `./scripts/test`, `sh run-tests.sh`.
fn as_script(words: &[&str]) -> Option<Recognised> {
    let words = if is_listed("sh bash", words.first()?) {
        &words[1..]
    } else {
        words
    };
    let (script, arguments) = words
        .split_first()
        .filter(|(script, _)| script.contains(['/', '.']))?;
    let name = script
        .rsplit('/')
        .next()?
        .trim_end_matches(".sh")
        .trim_start_matches("run")
        .trim_start_matches(['-', '_']);
    let kind = GOALS.iter().find(|(names, _)| is_listed(names, name))?.1;
    Some(Recognised {
        kind,
        partial: arguments.iter().any(|word| !word.starts_with('-')),
    })
}

pub(super) fn recognise(argv: &[String]) -> Option<Recognised> {
    let words = unwrapped(argv);
    let hides_failure =
        any_in(FORGIVING, &words) || (words.first() == Some(&"make") && words.contains(&"-i"));
    if hides_failure || any_in("--help -h --version -V", &words) {
        return None;
    }
    // `yarn jest` runs a package's program.
    let through_manager = || {
        words
            .split_first()
            .filter(|(program, _)| is_listed("yarn pnpm", program))
            .and_then(|(_, rest)| as_tool(rest))
    };
    as_tool(&words)
        .or_else(through_manager)
        .or_else(|| as_runner(&words))
        .or_else(|| as_script(&words))
}
