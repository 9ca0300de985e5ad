//! Turns and shell edits in `log`, `history`, `sessions`, `show` and the report.

use super::setup::nine_lines;
use crate::support::{Repo, assert_has, assert_lacks};

#[test]
fn log_and_history_are_narrowed_by_path_time_and_session() {
    let repo = nine_lines();
    let (agent, peer) = (repo.session("first goal"), repo.session("second goal"));
    agent.replace("f", "2", "a");
    peer.replace("f", "8", "p");
    peer.prompt("third goal");
    peer.shell("echo new > g");

    let all = repo.cli("log --since 1h").ok();
    assert_has(all, &["first goal", "second goal", "third goal"]);
    assert_lacks(repo.cli("log --since 2999-01-01").ok(), &["goal"]);

    let of_one_file = repo.cli("log g").ok();
    assert_has(&of_one_file, &["third goal"]);
    assert_lacks(of_one_file, &["first goal", "second goal"]);

    let history = repo.cli(&format!("history f --session {}", peer.id)).ok();
    assert_has(&history, &[&peer.name()]);
    assert_lacks(history, &[&agent.name()]);
}

#[test]
fn a_past_sessions_files_include_its_shell_edits() {
    let repo = Repo::with_history();
    let mut agent = repo.agent("codex");
    agent.id = "code-1".into();
    agent.start("resume");
    agent.prompt("write it by a script");
    agent.shell("echo new > scripted.txt");

    let listed = repo.json_lines("sessions --file scripted.txt");
    assert_eq!(listed.len(), 1);
    assert_eq!(
        listed[0]["files"].to_string(),
        r#"["NOTES.md","scripted.txt"]"#
    );
    assert_has(repo.cli("show code-1").ok(), &["scripted.txt"]);

    repo.cli("report --output page.html").ok();
    assert_has(repo.read("page.html"), &["scripted.txt"]);
}
