//! Programs that are checks by their name, such as `pytest`. To teach hookledger one, add an entry.

use super::goals::Recognised;
use super::words::{after_command, any_listed};
use crate::ledger::schema::CheckKind;
use crate::shell::options::OptionStyle;
use crate::util::text::is_listed;

/// Every list of options or operands is of words separated by spaces.
struct CheckTool {
    commands: &'static [&'static str],
    kind: CheckKind,
    /// Options that pick a part of the suite. Each may take a value.
    filters: &'static str,
    /// Other options that take a value.
    valued: &'static str,
    /// The operands with which it still checks everything.
    whole_suite: Operands,
    /// With one of these options or operands, it checks nothing or never ends.
    idle_with: &'static str,
    /// It is a check only with this option.
    needs: Option<&'static str>,
}

enum Operands {
    Any,
    Only(&'static str),
}

const NO_OPERANDS: Operands = Operands::Only("");
const USUAL_ROOTS: Operands =
    Operands::Only(". ./ ./... ... src src/ test tests test/ tests/ ./tests ./test");

/// What an entry has unless it says otherwise.
const DEFAULTS: CheckTool = CheckTool {
    commands: &[],
    kind: CheckKind::Test,
    filters: "",
    valued: "",
    whole_suite: Operands::Any,
    idle_with: "",
    needs: None,
};

const CARGO_VALUED: &str = "--features -F --target --profile -P -j --jobs --manifest-path --color \
    --message-format --target-dir --test-threads --retries -D -W -A --format";

pub(super) const JS_FILTERS: &str = "-t --testNamePattern --testPathPattern --testPathPatterns -g \
    --grep -o --onlyChanged --changed --findRelatedTests --shard --project --test-name-pattern \
    --test-only --filter";
pub(super) const JS_IDLE: &str = "--watch --watchAll --listTests --list --ui list watch";

/// The first command that matches counts, so `vitest run` comes before `vitest`.
#[rustfmt::skip]
const TOOLS: &[CheckTool] = &[
    CheckTool {
        commands: &["cargo test", "cargo t", "cargo nextest run", "cargo llvm-cov"],
        kind: CheckKind::Test,
        filters: "-p --package --test --lib --bin --bins --doc --example --exclude --skip \
            --ignored -E --filterset --partition",
        valued: CARGO_VALUED,
        whole_suite: NO_OPERANDS,
        idle_with: "--no-run --list",
        ..DEFAULTS
    },
    CheckTool {
        commands: &["cargo clippy"],
        kind: CheckKind::Lint,
        filters: "-p --package",
        valued: CARGO_VALUED,
        ..DEFAULTS
    },
    CheckTool {
        commands: &["cargo check", "cargo c"],
        kind: CheckKind::Types,
        filters: "-p --package",
        valued: CARGO_VALUED,
        whole_suite: NO_OPERANDS,
        ..DEFAULTS
    },
    CheckTool {
        commands: &["cargo build", "cargo b"],
        kind: CheckKind::Build,
        filters: "-p --package --bin --example",
        valued: CARGO_VALUED,
        whole_suite: NO_OPERANDS,
        ..DEFAULTS
    },
    CheckTool {
        commands: &["cargo fmt", "black", "isort", "prettier", "ruff format", "deno fmt"],
        kind: CheckKind::Lint,
        needs: Some("--check"),
        ..DEFAULTS
    },
    CheckTool {
        commands: &["pytest", "py.test"],
        kind: CheckKind::Test,
        filters: "-k -m --lf --last-failed --deselect --ignore --sw",
        valued: "-n -p -c -W -o -r --tb --cov --cov-report --maxfail --rootdir --timeout \
            --durations --junitxml --color",
        whole_suite: USUAL_ROOTS,
        idle_with: "--collect-only --co --fixtures",
        ..DEFAULTS
    },
    CheckTool {
        commands: &["unittest", "manage.py test"],
        kind: CheckKind::Test,
        filters: "-k",
        valued: "-s -p -t",
        whole_suite: Operands::Only("discover tests"),
        ..DEFAULTS
    },
    CheckTool {
        commands: &["tox", "nox"],
        kind: CheckKind::Test,
        filters: "-e -s -k",
        valued: "-c",
        whole_suite: Operands::Only("run"),
        idle_with: "-l --list",
        ..DEFAULTS
    },
    CheckTool {
        commands: &[
            "ruff check", "flake8", "pylint", "eslint", "biome check", "biome lint", "biome ci",
            "oxlint", "golangci-lint run", "staticcheck", "shellcheck", "deno lint",
        ],
        kind: CheckKind::Lint,
        idle_with: "--watch",
        ..DEFAULTS
    },
    CheckTool {
        commands: &[
            "mypy", "pyright", "basedpyright", "ty check", "tsc", "vue-tsc", "svelte-check",
            "deno check",
        ],
        kind: CheckKind::Types,
        idle_with: "--watch -w --init",
        ..DEFAULTS
    },
    CheckTool {
        commands: &[
            "jest", "vitest run", "vitest", "mocha", "ava", "playwright test", "cypress run",
            "bun test", "deno test", "node --test",
        ],
        kind: CheckKind::Test,
        filters: JS_FILTERS,
        valued: "-c --config --reporter --reporters --maxWorkers --workers --timeout -r --require \
            --import --test-reporter",
        whole_suite: USUAL_ROOTS,
        idle_with: JS_IDLE,
        ..DEFAULTS
    },
    CheckTool {
        commands: &["vite build", "next build", "go build"],
        kind: CheckKind::Build,
        idle_with: "--watch",
        ..DEFAULTS
    },
    CheckTool {
        commands: &["go test"],
        kind: CheckKind::Test,
        filters: "-run -skip -short",
        valued: "-count -timeout -tags -p -parallel -coverprofile -covermode",
        whole_suite: Operands::Only("./... ... . ./"),
        idle_with: "-list -c",
        ..DEFAULTS
    },
    CheckTool {
        commands: &["go vet"],
        kind: CheckKind::Lint,
        ..DEFAULTS
    },
    CheckTool {
        commands: &["ctest"],
        kind: CheckKind::Test,
        filters: "-R -E -L",
        valued: "-j --test-dir -C",
        whole_suite: NO_OPERANDS,
        idle_with: "-N",
        ..DEFAULTS
    },
];

pub(super) fn recognise(words: &[&str]) -> Option<Recognised> {
    for tool in TOOLS {
        for command in tool.commands {
            if let Some(arguments) = after_command(words, command) {
                return tool.recognise(arguments);
            }
        }
    }
    None
}

impl CheckTool {
    fn recognise(&self, arguments: &[&str]) -> Option<Recognised> {
        let valued = [self.valued, self.filters].join(" ");
        let args = OptionStyle::WholeWords.parse(arguments, &valued);

        let is_idle = args.has(self.idle_with) || any_listed(self.idle_with, &args.operands);
        let lacks_option = self.needs.is_some_and(|option| !args.has(option));
        if is_idle || lacks_option {
            return None;
        }

        let names_a_part = match self.whole_suite {
            Operands::Any => false,
            Operands::Only(whole) => !args.operands.iter().all(|word| is_listed(whole, word)),
        };
        Some(Recognised {
            kind: self.kind,
            partial: names_a_part || args.has(self.filters),
        })
    }
}
