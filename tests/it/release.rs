//! What ships beside the programs: the examples in the docs, the example hook and the installer.

use crate::support::{Ran, Repo, assert_has, program};

const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

/// The fenced blocks of one language in the README and the manual.
fn examples(repo: &Repo, language: &str) -> Vec<String> {
    let docs = repo.sh(&format!("cd '{SOURCE}' && cat README.md docs/*.md"));
    let opening = format!("{language}\n");

    // Every second piece lies between two fences.
    let blocks = docs.split("```").skip(1).step_by(2);
    blocks
        .filter_map(|block| block.strip_prefix(&opening))
        .map(str::to_owned)
        .collect()
}

/// What follows `hookledger` on a line of a script, without its comment.
fn hookledger_args(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("hookledger ")?;
    rest.split(" #").next()
}

#[test]
fn every_command_and_setting_in_the_docs_is_accepted() {
    let repo = Repo::with([]);
    let scripts = examples(&repo, "sh").concat();
    let commands: Vec<&str> = scripts.lines().filter_map(hookledger_args).collect();
    let settings = examples(&repo, "toml");
    assert!(commands.len() > 15);
    assert!(settings.len() > 2);

    // A usage error would come first, so this error shows that the arguments were accepted.
    for args in commands {
        let error = repo.cli(&format!("-C absent {args}")).failed();
        assert_has(error, &["is not a directory"]);
    }

    for text in &settings {
        repo.user_settings(text);
        assert_eq!(repo.agent("codex").start("startup").notice, "", "{text}");
    }
}

#[test]
fn the_example_hook_reads_the_ledger() {
    let repo = Repo::with([]);
    let agent = repo.session("ship the parser");
    let payload = agent.payload("PreToolUse", agent.shell_fields("git push"));

    let mut example = repo.command(program("examples/goal-reminder"));
    let output = Ran::with_input(&mut example, payload.as_bytes()).ok();

    assert_has(output, &["ship the parser"]);
}

#[test]
fn the_release_installer_checks_the_sum_and_the_platform() {
    let repo = Repo::with([("hookledger", "new")]);
    let uname = "case $1 in -s) echo ${SYSTEM:-Linux} ;; *) echo x86_64 ;; esac";
    repo.stub("uname", uname);
    let name = "hookledger-x86_64-unknown-linux-gnu";
    repo.sh(&format!("tar -czf {name}.tar.gz hookledger"));
    let install = format!("HOOKLEDGER_RELEASE=file://$PWD '{SOURCE}/scripts/install-release.sh'");

    repo.write(format!("{name}.sha256"), format!("00  {name}.tar.gz\n"));
    assert_has(repo.try_sh(&install).failed(), &["checksum does not match"]);
    let on_plan9 = repo.try_sh(&format!("SYSTEM=Plan9 {install}"));
    assert_has(on_plan9.failed(), &["no build for"]);
    assert_eq!(repo.sh("ls -A ~/.local/bin"), "");

    let true_sum = repo.sh(&format!(
        "sha256sum {name}.tar.gz || shasum -a 256 {name}.tar.gz"
    ));
    repo.write(format!("{name}.sha256"), true_sum);
    repo.sh(&install);
    assert_eq!(repo.sh("cat ~/.local/bin/hookledger"), "new");
}
