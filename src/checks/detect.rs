//! The checks that a project's files imply, for a project that declares none.

use std::path::Path;

use super::declared::runs_of;
use crate::settings::{Check, Settings};
use crate::shell::Run;
use crate::util::text::{is_listed, slug, without_bom};
use crate::util::{env, platform};
use crate::worktree::Worktree;

const MAX_FILE_BYTES: u64 = 256 << 10;
const NODE_SCRIPTS: [&str; 4] = ["test", "lint", "typecheck", "type-check"];

/// The declared checks, or else the detected ones.
pub fn effective(settings: &Settings, worktree: &Worktree) -> Vec<Check> {
    if settings.checks.is_empty() {
        detect(worktree)
    } else {
        settings.checks.clone()
    }
}

pub fn detect(worktree: &Worktree) -> Vec<Check> {
    let root = RootFiles(worktree);

    // A `check` target is the project's own list of what to run, so nothing is added to it.
    if root.has_make_target("check") {
        return vec![check("check", "make check")];
    }

    let mut checks = root.build_tool_checks();
    checks.extend(root.node_checks());
    checks.extend(root.python_checks());
    if checks.is_empty() && root.has_make_target("test") {
        checks.push(check("test", "make test"));
    }

    // In a project with two languages, two checks called `test` are named by their commands.
    let names: Vec<String> = checks.iter().map(|check| check.name.clone()).collect();
    for check in &mut checks {
        if names.iter().filter(|name| **name == check.name).count() > 1 {
            check.name = slug(&check.run, 30);
        }
    }
    checks
}

fn check(name: &str, run: &str) -> Check {
    Check {
        name: name.to_owned(),
        run: run.to_owned(),
        paths: Vec::new(),
        timeout: None,
    }
}

/// The files at the root of a worktree.
struct RootFiles<'a>(&'a Worktree);

impl RootFiles<'_> {
    fn has(&self, name: &str) -> bool {
        self.0.root.join(name).exists()
    }

    /// Empty if the file is missing or cannot be read, since either way it implies no check.
    fn text(&self, name: &str) -> String {
        let bytes = self.0.first_bytes(&name.into(), MAX_FILE_BYTES);
        without_bom(&String::from_utf8_lossy(&bytes.unwrap_or_default())).to_owned()
    }

    fn has_make_target(&self, target: &str) -> bool {
        ["GNUmakefile", "Makefile"].iter().any(|name| {
            let makefile = self.text(name);
            makefile.lines().any(|line| is_rule_for(line, target))
        })
    }

    fn build_tool_checks(&self) -> Vec<Check> {
        let mut commands = Vec::new();
        if self.has("Cargo.toml") {
            commands.push("cargo test");
        }
        if self.has("go.mod") {
            commands.push("go test ./...");
        }
        if self.has("pom.xml") {
            if self.has("mvnw") {
                commands.push("./mvnw test");
            } else {
                commands.push("mvn test");
            }
        }
        if self.has("build.gradle") || self.has("build.gradle.kts") {
            if self.has("gradlew") {
                commands.push("./gradlew test");
            } else {
                commands.push("gradle test");
            }
        }
        commands.iter().map(|run| check("test", run)).collect()
    }

    fn node_checks(&self) -> Vec<Check> {
        // A manifest that is missing or broken has no script that could be run.
        let manifest: serde_json::Value =
            serde_json::from_str(&self.text("package.json")).unwrap_or_default();

        let mut checks = Vec::new();
        for script in NODE_SCRIPTS {
            let Some(body) = manifest["scripts"][script].as_str() else {
                continue;
            };
            // `npm init` writes this placeholder.
            if body.contains("no test specified") {
                continue;
            }

            // `bun test` is Bun's own test runner, and not the script.
            let manager = self.node_package_manager();
            let run = if script == "test" && manager != "bun" {
                format!("{manager} test")
            } else {
                format!("{manager} run {script}")
            };
            checks.push(check(script, &run));
        }
        checks
    }

    fn node_package_manager(&self) -> &'static str {
        if self.has("pnpm-lock.yaml") {
            "pnpm"
        } else if self.has("yarn.lock") {
            "yarn"
        } else if self.has("bun.lock") || self.has("bun.lockb") {
            "bun"
        } else {
            "npm"
        }
    }

    fn python_checks(&self) -> Vec<Check> {
        let config_files = ["pyproject.toml", "setup.cfg", "tox.ini"];
        let config = config_files.map(|name| self.text(name)).concat();
        let is_python = !config.is_empty() || self.has("setup.py") || self.has("requirements.txt");
        let uses_pytest = self.has("pytest.ini")
            || self.has("conftest.py")
            || config.contains("pytest")
            || (is_python && self.has("tests"));

        let mut checks = Vec::new();
        if uses_pytest {
            checks.push(check("test", &self.python_command("pytest")));
        }
        if config.contains("[tool.ruff") || self.has("ruff.toml") {
            checks.push(check("lint", &self.python_command("ruff check .")));
        }
        if config.contains("[tool.mypy") || self.has("mypy.ini") {
            checks.push(check("typecheck", &self.python_command("mypy .")));
        }
        checks
    }

    /// `command`, run in the project's own environment if it has one.
    fn python_command(&self, command: &str) -> String {
        if self.has("uv.lock") {
            format!("uv run {command}")
        } else if self.has("poetry.lock") {
            format!("poetry run {command}")
        } else {
            command.to_owned()
        }
    }
}

/// Whether a Makefile's `line` begins a rule for `target`, and is no recipe, comment or assignment.
fn is_rule_for(line: &str, target: &str) -> bool {
    let Some((targets, rest)) = line.split_once(':') else {
        return false;
    };
    !line.starts_with('\t')
        && !rest.starts_with('=')
        && !targets.contains(['#', '='])
        && is_listed(targets, target)
}

/// The first program of `check` that is not installed.
pub fn missing_program(check: &Check, worktree: &Worktree) -> Option<String> {
    let run = runs_of(check, worktree).into_iter().find(is_missing)?;
    run.argv.into_iter().next()
}

/// A program whose name or directory cannot be known does not count as missing.
fn is_missing(run: &Run) -> bool {
    let Some(dir) = &run.dir else {
        return false;
    };

    match run.argv[0].as_str() {
        "." | "source" | "…" => false,
        path if path.contains('/') => !platform::is_executable(&Path::new(dir).join(path)),
        name => env::programs(name).next().is_none(),
    }
}
