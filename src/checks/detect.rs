//! The checks that a project's files imply, for one that declares none.

use super::observe::runs_of;
use crate::settings::{Check, Settings};
use crate::util::text::{is_listed, without_bom};
use crate::util::{env, platform};
use crate::worktree::Worktree;

const MAX_BYTES: u64 = 256 << 10;

struct Files<'a>(&'a Worktree);

impl Files<'_> {
    fn has(&self, name: &str) -> bool {
        self.0.root.join(name).exists()
    }

    fn text(&self, name: &str) -> String {
        without_bom(&String::from_utf8_lossy(
            &self
                .0
                .first_bytes(&name.into(), MAX_BYTES)
                .unwrap_or_default(),
        ))
        .to_owned()
    }

    /// The first of `options` whose file exists.
    fn pick(&self, options: &[(&str, &'static str)], default: &'static str) -> &'static str {
        options
            .iter()
            .find(|(file, _)| self.has(file))
            .map_or(default, |(_, choice)| choice)
    }

    fn has_make_target(&self, target: &str) -> bool {
        let defines = |line: &str| {
            line.split_once(':').is_some_and(|(targets, rest)| {
                !line.starts_with('\t')
                    && !rest.starts_with('=')
                    && !targets.contains(['#', '='])
                    && is_listed(targets, target)
            })
        };
        ["GNUmakefile", "Makefile"]
            .iter()
            .any(|name| self.text(name).lines().any(defines))
    }

    fn node(&self) -> Vec<(&'static str, String)> {
        let manifest: serde_json::Value =
            serde_json::from_str(&self.text("package.json")).unwrap_or_default();
        let is_real = |script: &&str| {
            manifest["scripts"][script]
                .as_str()
                .is_some_and(|command| !command.contains("no test specified"))
        };
        let manager = || {
            self.pick(
                &[
                    ("pnpm-lock.yaml", "pnpm"),
                    ("yarn.lock", "yarn"),
                    ("bun.lock", "bun"),
                    ("bun.lockb", "bun"),
                ],
                "npm",
            )
        };
        let command = |script| {
            if script == "test" && manager() != "bun" {
                format!("{} test", manager())
            } else {
                format!("{} run {script}", manager())
            }
        };
        ["test", "lint", "typecheck", "type-check"]
            .into_iter()
            .filter(is_real)
            .map(|script| (script, command(script)))
            .collect()
    }

    fn python(&self) -> Vec<(&'static str, String)> {
        let settings = ["pyproject.toml", "setup.cfg", "tox.ini"]
            .map(|name| self.text(name))
            .concat();
        let is_python =
            !settings.is_empty() || self.has("setup.py") || self.has("requirements.txt");
        let has_tests = self.has("pytest.ini")
            || self.has("conftest.py")
            || settings.contains("pytest")
            || (is_python && self.has("tests"));
        let tools = [
            (has_tests, "test", "pytest"),
            (
                settings.contains("[tool.ruff") || self.has("ruff.toml"),
                "lint",
                "ruff check .",
            ),
            (
                settings.contains("[tool.mypy") || self.has("mypy.ini"),
                "typecheck",
                "mypy .",
            ),
        ];
        let runner = || {
            self.pick(
                &[("uv.lock", "uv run "), ("poetry.lock", "poetry run ")],
                "",
            )
        };
        tools
            .into_iter()
            .filter(|(is_used, ..)| *is_used)
            .map(|(_, name, command)| (name, format!("{}{command}", runner())))
            .collect()
    }
}

/// A `make check` target is the project's own word on what to run, so it stands alone.
pub fn detect(worktree: &Worktree) -> Vec<Check> {
    let files = Files(worktree);
    let mut found: Vec<(&str, String)> = Vec::new();
    if files.has_make_target("check") {
        found.push(("check", "make check".into()));
    } else {
        let simple = [
            ("Cargo.toml", "cargo test"),
            ("go.mod", "go test ./..."),
            (
                "pom.xml",
                files.pick(&[("mvnw", "./mvnw test")], "mvn test"),
            ),
            (
                "build.gradle",
                files.pick(&[("gradlew", "./gradlew test")], "gradle test"),
            ),
            (
                "build.gradle.kts",
                files.pick(&[("gradlew", "./gradlew test")], "gradle test"),
            ),
        ];
        found.extend(
            simple
                .into_iter()
                .filter(|(file, _)| files.has(file))
                .map(|(_, command)| ("test", command.into())),
        );
        found.extend(files.node().into_iter().chain(files.python()));
        found.extend(
            (found.is_empty() && files.has_make_target("test"))
                .then(|| ("test", "make test".into())),
        );
    }
    let check = |(name, run): &(&str, String)| {
        let is_shared = found.iter().filter(|(other, _)| other == name).count() > 1;
        let name = if is_shared {
            crate::util::text::slug(run, 30)
        } else {
            (*name).to_owned()
        };
        Check {
            name,
            run: run.clone(),
            paths: Vec::new(),
            timeout: None,
        }
    };
    found.iter().map(check).collect()
}

/// The declared checks, or else the detected ones.
pub fn effective(settings: &Settings, worktree: &Worktree) -> Vec<Check> {
    if settings.checks.is_empty() {
        detect(worktree)
    } else {
        settings.checks.clone()
    }
}

/// The first program of `check` that is not installed.
pub fn missing_program(check: &Check, worktree: &Worktree) -> Option<String> {
    let is_missing = |run: &crate::shell::Run| match (run.argv[0].as_str(), &run.dir) {
        ("." | "source" | "…", _) | (_, None) => false,
        (path, Some(dir)) if path.contains('/') => {
            !platform::is_executable(&std::path::Path::new(dir).join(path))
        }
        (name, _) => env::programs(name).next().is_none(),
    };
    runs_of(check, worktree)
        .into_iter()
        .find(is_missing)
        .map(|mut run| run.argv.swap_remove(0))
}
