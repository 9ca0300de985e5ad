//! Files outside the project, and those that must never be copied.

use serde_json::json;

use super::setup::{assert_asked_and_kept, assert_silently_kept};
use crate::support::{Repo, assert_has, assert_lacks};

fn project_and_home() -> Repo {
    let repo = Repo::with([("a", "a\n")]);
    repo.write(repo.home.join(".bashrc"), "alias ll='ls -l'\n");
    repo.write(repo.home.join("Documents/tax/2026.txt"), "owed\n");
    repo.write(repo.home.join(".cache/tool/blob"), "cached\n");
    repo
}

#[test]
fn an_outside_file_is_kept_without_a_question() {
    let repo = project_and_home();
    repo.sh("ln -s ~/.bashrc link && git add link && git commit -qm Link");
    let agent = repo.session("fix my shell");

    for command in [
        "sed -i d ~/.bashrc",
        "echo > ~/.bashrc",
        "echo > link",
        "cp a ~/.bashrc",
        "cd ~ && rm .bashrc",
        "chmod 600 ~/.bashrc",
        "rm -rf ~/.cache/tool",
    ] {
        assert_silently_kept(&agent, command, "~");
    }
}

#[test]
fn an_editing_tool_keeps_an_outside_file_too() {
    let repo = project_and_home();
    let bashrc = repo.home.join(".bashrc");

    for host in ["codex", "claude"] {
        let call = repo
            .agent(host)
            .asked("fix it")
            .edit(bashrc.to_str().unwrap(), "");
        call.assert_silent();

        assert_has(
            repo.cli("history").ok(),
            &["~/.bashrc", "its backup has 1 file"],
        );
        assert_eq!(
            repo.json_lines(&format!("history {}", bashrc.display()))[0]["call"],
            call.id
        );
        repo.cli(&format!(
            "restore --before {} {}",
            call.id,
            bashrc.display()
        ))
        .ok();
        assert_eq!(repo.read(&bashrc), "alias ll='ls -l'\n");
    }
}

#[test]
fn an_outside_directory_is_asked_about_and_kept() {
    for command in [
        "rm -rf ~/Documents",
        "rm ~/Documents/*/*.txt",
        "find ~/Documents -type f -delete",
    ] {
        let repo = project_and_home();
        let agent = repo.session("tidy");

        let refusal = assert_asked_and_kept(&agent, command, "~");
        assert_has(&refusal, &["~/Documents/   outside the project; 1 file"]);
    }
}

#[test]
fn temporary_directories_and_the_sessions_own_go_without_a_question() {
    let repo = project_and_home();
    repo.write(repo.base.join("tmp/old/file"), "text");
    let agent = repo.session("experiment");
    std::thread::sleep(std::time::Duration::from_millis(30));
    agent
        .shell("mkdir ~/trial && echo x > ~/trial/x")
        .assert_silent();

    assert_silently_kept(&agent, "rm -rf ~/trial", "~");
    assert_silently_kept(&agent, "rm -rf ../tmp/old", "../tmp");
}

#[test]
fn the_copy_of_an_outside_file_goes_if_the_call_left_it_alone() {
    let repo = project_and_home();
    let agent = repo.session("fix my shell");

    agent.pretend("echo > ~/.bashrc", 1);
    assert!(!repo.store_holds("alias ll"));

    // The host itself refuses this one, and so never reports its end.
    agent.propose("echo > ~/.bashrc").assert_silent();
    assert!(repo.store_holds("alias ll"));
    agent.stop();
    assert!(!repo.store_holds("alias ll"));
}

#[test]
fn credentials_are_asked_about_and_never_copied() {
    let repo = project_and_home();
    repo.sh("cd ~; mkdir -p .ssh dotfiles/aws .config/gh .config/editor
             ln -s dotfiles/aws .aws; ln -s .ssh/id key; echo theme > .config/editor/rc
             for file in .ssh/id .aws/credentials .config/gh/hosts.yml .netrc .codex/auth.json; do
                 mkdir -p $(dirname $file); echo opensesame > $file
             done");
    let agent = repo.session("log in afresh");

    for command in [
        "echo > ~/.ssh/id",
        "echo > ~/key",
        "sed -i d ~/.aws/credentials",
        "rm ~/.netrc",
        "rm ~/.codex/auth.json",
        "rm -rf ~/.config",
    ] {
        let call = agent.pretend(command, 0);
        assert_has(
            call.refusal(),
            &["credentials, which are never copied", "not kept"],
        );

        agent
            .call("Bash", json!({"command": command}), |_| {
                assert!(!repo.store_holds("opensesame"), "{command}");
                0
            })
            .advice();
    }
}

#[test]
fn what_a_hosts_settings_hide_is_asked_about_and_never_copied() {
    let repo = project_and_home();
    let rules = json!({"permissions": {"deny": ["Read(./.env)", "Read(~/Documents/**)"]}});
    repo.write(".claude/settings.json", rules.to_string());
    repo.write(".env", "opensesame");
    let agent = repo.session("tidy");
    agent.shell("touch b");

    for command in ["rm .env", "echo > ~/Documents/tax/2026.txt"] {
        let call = agent.shell(command);
        assert_has(call.refusal(), &["hidden by the host's settings"]);
        assert_lacks(call.refusal(), &["hookledger allow"]);
        assert!(agent.shell(command).ran());
    }

    assert!(!repo.store_holds("opensesame") && !repo.store_holds("owed"));
}

#[test]
fn forgetting_a_file_removes_it_from_backups() {
    let repo = project_and_home();
    let agent = repo.session("tidy");
    agent.shell("rm ~/.bashrc");

    repo.sh("hookledger forget --yes --file ~/.bashrc");

    assert!(!repo.store_holds("alias ll"));
}

#[test]
fn a_directory_that_an_empty_variable_would_take_is_named_with_that_doubt() {
    let repo = project_and_home();

    let refusal = repo
        .session("tidy")
        .propose("rm -rf ~/Documents/$OLD")
        .refusal;

    assert_has(refusal, &["~/Documents/", "if $OLD is empty"]);
}

#[test]
fn a_credential_store_is_not_copied_from_the_project_that_it_is_linked_into() {
    let repo = project_and_home();
    repo.write("aws/credentials", "opensesame");
    repo.sh("ln -s $PWD/aws ~/.aws");

    repo.session("tidy my dotfiles").shell("touch b");

    assert!(!repo.store_holds("opensesame"));
}

#[test]
fn what_the_sessions_settings_hide_is_not_copied_from_another_repository() {
    let repo = project_and_home();
    let rules = json!({"permissions": {"deny": ["Read(~/vault/**)"]}});
    repo.write(".claude/settings.json", rules.to_string());
    repo.sh("git init -q ~/vault && echo opensesame > ~/vault/key");

    repo.session("tidy").insist("cd ~/vault && touch b");

    assert!(!repo.store_holds("opensesame"));
}

#[test]
fn a_restore_says_what_was_not_kept_and_then_removes_nothing() {
    let repo = project_and_home();
    repo.write(repo.home.join(".ssh/id"), "the only copy");
    let call = repo.session("deploy").insist("mv ~/.ssh/id deploy_key");

    let restore = repo.cli(&format!("restore --before {}", call.id));

    assert_eq!(restore.code, Some(1));
    assert_has(restore.stdout, &[".ssh/id", "it was not kept"]);
    assert_eq!(repo.read("deploy_key"), "the only copy");
}

#[test]
fn a_directory_that_was_kept_in_part_is_not_called_kept() {
    let repo = project_and_home();
    repo.write(repo.home.join(".config/gh/hosts.yml"), "opensesame");
    repo.write(repo.home.join(".config/editor/rc"), "theme");

    let call = repo.session("tidy").insist("rm -rf ~/.config");

    assert_has(
        call.notice(),
        &[
            "~/.config/gh/hosts.yml",
            "not kept",
            "puts back what was kept",
        ],
    );
}

#[test]
fn dd_and_a_filtered_rsync_keep_what_they_overwrite() {
    let repo = project_and_home();
    repo.write("new/tax/2026.txt", "nothing is owed\n");
    let agent = repo.session("update");

    assert_silently_kept(&agent, "dd if=a of=~/.bashrc", "~");

    let fields = json!({"command": "rsync -a --exclude .git new/ ~/Documents/"});
    let call = agent.call("Bash", fields, |_| {
        repo.sh("cp -r new/. ~/Documents");
        0
    });
    repo.restore_before(&call.id);
    assert_eq!(
        repo.read(repo.home.join("Documents/tax/2026.txt")),
        "owed\n"
    );
}
