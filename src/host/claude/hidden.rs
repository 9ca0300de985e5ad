//! What Claude Code's settings hide: its `Read` rules, and what its sandbox may not read.

use std::path::{Path, PathBuf};

use super::settings::{Scope, SettingsFile};
use crate::host::hidden::{HiddenPaths, PathPattern};

/// `dirs` are where the session may have started.
pub(super) fn hidden_by(files: &[SettingsFile], dirs: &[PathBuf], user_home: &Path) -> HiddenPaths {
    let mut hidden = HiddenPaths::default();

    // A file that Claude Code ignores still hides what it names, but reopens nothing.
    let mut loaded: Vec<&SettingsFile> = files.iter().filter(|file| !file.has_comments).collect();
    let mut working_dirs = literal_paths(&loaded, "/permissions/additionalDirectories", user_home);
    working_dirs.extend_from_slice(dirs);

    if files.iter().any(lets_only_administrators_reopen) {
        loaded.retain(|file| file.scope == Scope::Managed);
    }
    let reopened = literal_paths(&loaded, "/sandbox/filesystem/allowRead", user_home);

    for file in files {
        for rule in read_rules(file) {
            for pattern in patterns_of_rule(&without_braces(rule), file, dirs, user_home) {
                hidden.hide(&pattern, &[]);
            }
        }

        for path in file.strings("/sandbox/filesystem/denyRead") {
            hidden.hide(&sandbox_path(path, file, user_home), &reopened);
        }
        for credential in file.list("/sandbox/credentials/files") {
            if let Some(path) = credential["path"].as_str() {
                hidden.hide(&sandbox_path(path, file, user_home), &[]);
            }
        }

        if file.value["permissions"]["blockReadsOutsideWorkingDirectories"] == true {
            hidden.hide(&PathPattern::everything(), &working_dirs);
        }
    }
    hidden
}

fn lets_only_administrators_reopen(file: &SettingsFile) -> bool {
    file.value["sandbox"]["filesystem"]["allowManagedReadPathsOnly"] == true
}

/// What stands in the brackets of each `Read(…)` rule. A copy would also get round a rule to ask.
fn read_rules(file: &SettingsFile) -> Vec<&str> {
    let mut rules = Vec::new();
    for list in ["/permissions/deny", "/permissions/ask"] {
        for rule in file.strings(list).map(str::trim) {
            if matches!(rule, "Read" | "Read()" | "Read(*)") {
                rules.push("//**");
            } else if let Some(rest) = rule.strip_prefix("Read(") {
                rules.push(rest.strip_suffix(')').unwrap_or(rest));
            }
        }
    }
    rules
}

/// A rule is a line of `.gitignore`, whose beginning says which directory it is read from.
fn patterns_of_rule(
    rule: &str,
    file: &SettingsFile,
    dirs: &[PathBuf],
    user_home: &Path,
) -> Vec<PathPattern> {
    if rule.starts_with("//") || rule.starts_with('~') {
        return vec![PathPattern::of_path(rule, &file.base, user_home)];
    }
    if rule.starts_with('/') {
        return vec![PathPattern::below(&file.base, rule)];
    }
    if rule.starts_with('!') {
        return Vec::new();
    }

    // A single name matches at any depth, even when it is written `./name` or `name/**`.
    let name = rule
        .trim_start_matches("./")
        .trim_end_matches("/**")
        .trim_end_matches('/');
    let pattern = if name.contains('/') {
        name.to_owned()
    } else {
        format!("**/{name}")
    };
    dirs.iter()
        .map(|dir| PathPattern::below(dir, &pattern))
        .collect()
}

fn sandbox_path(path: &str, file: &SettingsFile, user_home: &Path) -> PathPattern {
    PathPattern::of_path(&without_braces(path), &file.base, user_home)
}

/// The paths without wildcards that any of `files` lists at `pointer`.
fn literal_paths(files: &[&SettingsFile], pointer: &str, user_home: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for file in files {
        for path in file.strings(pointer) {
            let pattern = sandbox_path(path, file, user_home);
            if pattern.is_literal() {
                paths.push(pattern.dir);
            }
        }
    }
    paths
}

/// To Claude Code a brace is an ordinary character.
fn without_braces(pattern: &str) -> String {
    pattern.replace('{', "\\{").replace('}', "\\}")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn hidden_with(value: Value) -> impl Fn(&str) -> bool {
        let file = SettingsFile {
            path: "/u/.claude/settings.json".into(),
            base: "/u/.claude".into(),
            scope: Scope::User,
            has_comments: false,
            value,
        };
        let hidden = hidden_by(&[file], &["/u/p".into()], Path::new("/u"));
        move |path| hidden.hides(Path::new(path))
    }

    #[test]
    fn a_read_rule_hides_what_claude_code_refuses_to_read() {
        let check = |rule: &str, refused: &str, allowed: &str| {
            let hides = hidden_with(json!({"permissions": {"deny": ["Bash(ls)", rule]}}));
            assert!(hides(refused), "{rule}");
            assert!(!hides(allowed), "{rule}");
        };

        check("Read(/a)", "/u/.claude/a", "/u/p/a");
        check("Read(a.pem)", "/u/p/s/a.pem", "/o/a.pem");
        check("Read(./.env)", "/u/p/s/.env", "/u/p/.envrc");
        check("Read(~/h/**)", "/u/h/a/b", "/u/p/h/a");
        check("Read(~/top)", "/u/top", "/u/s/top");
        check("Read(//o/*.key)", "/o/a.key", "/o/s/a.key");
        check("Read(mid/x)", "/u/p/mid/x", "/u/p/s/mid/x");
        check("Read(**/deep)", "/u/p/s/deep", "/o/deep");
        check("Read(secrets/**)", "/u/p/s/secrets/a", "/u/secrets/a");
        check("Read(CASE)", "/u/p/case", "/u/p/cases");
        check("Read({p,q}.br)", "/u/p/{p,q}.br", "/u/p/p.br");
    }

    #[test]
    fn the_sandbox_reopens_a_directory_but_not_what_is_denied_within_it() {
        let hides = hidden_with(json!({"sandbox": {
            "filesystem": {"denyRead": ["~/", "/u/p/private"], "allowRead": ["~/p"]},
            "credentials": {"files": [{"path": "~/p/token", "mode": "mask"}]},
        }}));

        assert!(hides("/u/.bashrc") && hides("/u/p/private/a") && hides("/u/p/token"));
        assert!(!hides("/u/p/a") && !hides("/o/a"));
    }

    #[test]
    fn a_user_reopens_nothing_where_only_an_administrator_may() {
        let hides = hidden_with(json!({"sandbox": {"filesystem": {
            "denyRead": ["~/"],
            "allowRead": ["~/p"],
            "allowManagedReadPathsOnly": true,
        }}}));

        assert!(hides("/u/p/a"));
    }

    #[test]
    fn a_block_on_outside_reads_leaves_only_the_working_directories() {
        let hides = hidden_with(json!({"permissions": {
            "blockReadsOutsideWorkingDirectories": true,
            "additionalDirectories": ["~/docs"],
        }}));

        assert!(hides("/u/.bashrc"));
        assert!(!hides("/u/p/a") && !hides("/u/docs/a"));
    }
}
