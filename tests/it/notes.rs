//! Notes, and when they come back.

use std::collections::{BTreeMap, HashSet};

use serde_json::json;

use crate::support::{Repo, assert_has, assert_lacks, in_parallel};

const REDIS: &str =
    "Sessions live in Redis with a sliding expiry, because Postgres row locks stalled checkout.";

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split('\t').collect())
}

#[test]
fn a_note_comes_back_once_for_a_prompt_that_matches_and_never_for_one_that_does_not() {
    let repo = Repo::with([]);
    let agent = repo.session("look around");
    repo.cli(&format!("note add '{REDIS}' --kind decision"))
        .ok();
    agent
        .prompt("fix the failing test and update the readme")
        .assert_silent();
    assert_has(
        agent.prompt("why do we keep sessions in redis?").context,
        &["decision 1: \"Sessions live in Redis"],
    );

    agent
        .prompt("make the redis sessions last longer")
        .assert_silent();

    let next = repo.agent("claude");
    assert_has(next.start("startup").context, &[REDIS]);

    next.prompt("why do we keep sessions in redis?")
        .assert_silent();
}

#[test]
fn a_note_on_a_path_comes_with_the_first_read_or_edit_of_it() {
    let repo = Repo::with([
        ("src/db/pool.rs", ""),
        ("src/db/query.rs", ""),
        ("src/main.rs", ""),
    ]);
    repo.cli("note add 'Queries are checked at compile time' --path src/db")
        .ok();
    repo.cli("-C src note add 'The pool size must stay below 20' --path db/pool.rs")
        .ok();
    let agent = repo.session("work");
    agent.shell("cat src/main.rs").assert_silent();
    let advice = agent.shell("sed -n 1,9p src/db/pool.rs").advice();
    assert!(
        advice.contains("pool size") && !advice.contains("compile time"),
        "{advice}"
    );
    agent.edit("src/db/pool.rs", "x").assert_silent();
    assert_has(
        agent.edit("src/db/query.rs", "x").advice(),
        &["lesson 1 on src/db/"],
    );

    agent.compact();
    assert_has(agent.shell("cat src/db/pool.rs").advice(), &["pool size"]);

    repo.cli("note remove 2").ok();
    let reader = repo.agent("claude").asked("read");
    let input = json!({"file_path": repo.path("src/db/pool.rs")});
    assert_lacks(reader.call("Read", input, |_| 0).advice(), &["pool size"]);
}

#[test]
fn decisions_become_records_that_another_clone_recalls() {
    let repo = Repo::with([(
        "docs/decisions/0007-queue.md",
        "\u{feff}# 7. Use RabbitMQ for invoices\r\n\r\n## Status\r\n\r\nAccepted\r\n\r\n\
         ## Decision\r\n\r\nInvoice jobs go through RabbitMQ.\r\n",
    )]);
    repo.cli(&format!("note add '{REDIS}' --kind decision"))
        .ok();
    repo.cli("note add 'Not a decision'").ok();
    assert_has(
        repo.cli("note export").ok(),
        &["docs/decisions/0008-sessions-live-in-redis"],
    );

    repo.cli("note add 'Sessions moved from Redis to signed cookies' --kind decision --replaces 1")
        .ok();
    assert_eq!(
        repo.json("note export")["written"],
        json!(["docs/decisions/0009-sessions-moved-from-redis-to-signed-cookies.md"])
    );
    assert_eq!(repo.json("note export")["written"], json!([]));
    assert_eq!(repo.json_lines("note search redis sessions").len(), 1);
    assert_eq!(repo.json_lines("note list --kind decision").len(), 1);

    repo.sh("git add . && git commit -qm records && git clone -q . ../teammate");
    let teammate = repo.agent("codex").in_dir("../teammate").asked("hello");
    let recalled = teammate.prompt("are sessions still in redis?").context;
    assert!(
        recalled.contains("signed cookies") && !recalled.contains("sliding expiry"),
        "{recalled}"
    );
    assert_has(
        teammate.prompt("retry failed invoices in rabbitmq").context,
        &["0007-queue.md: \"Use RabbitMQ for invoices: Invoice jobs"],
    );
}

#[test]
fn text_without_spaces_is_recalled_too() {
    let repo = Repo::with([]);
    let agent = repo.session("hello");
    repo.cli("note add 数据库连接池不能超过二十个连接").ok();
    assert_has(agent.prompt("为什么数据库连接池满了").context, &["二十个"]);
}

#[test]
fn four_writers_adding_five_hundred_notes_each_lose_none() {
    let repo = Repo::with([]);
    in_parallel(&[0, 1, 2, 3], 4, |writer| {
        let mut client = repo.session("take notes").mcp();
        for number in 0..500 {
            client
                .call("note", json!({"text": format!("note {writer} {number}")}))
                .unwrap();
        }
    });
    let notes = repo.json_lines("note list");
    let distinct = |field: &str| {
        let values: HashSet<String> = notes.iter().map(|note| note[field].to_string()).collect();
        values.len()
    };
    assert_eq!(notes.len(), 2_000);
    assert_eq!(distinct("id"), 2_000);
    assert_eq!(distinct("text"), 2_000);
}

#[derive(Debug, Default)]
struct Tally {
    recalled: usize,
    prompts: usize,
}

/// The set is model-written and model-labelled. Only the `tune` rows were looked at in choosing
/// the weights.
#[test]
fn the_right_note_is_recalled_for_related_prompts_and_none_for_unrelated_ones() {
    let repo = Repo::with([]);
    let mut client = repo.mcp(&[]);
    for row in rows(include_str!("../fixtures/recall/notes.tsv")) {
        let [_, kind, tags, text] = row[..] else {
            panic!("{row:?}");
        };
        let tags: Vec<&str> = tags.split(',').filter(|tag| !tag.is_empty()).collect();
        let note = json!({"kind": kind, "tags": tags, "text": text});
        client.call("note", note).unwrap();
    }

    let mut tallies: BTreeMap<(&str, bool), Tally> = BTreeMap::new();
    for row in rows(include_str!("../fixtures/recall/prompts.tsv")) {
        let [split, note_id, prompt] = row[..] else {
            panic!("{row:?}");
        };
        let is_related = note_id != "-";
        let context = repo.agent("codex").prompt(prompt).context;
        let is_recalled = if is_related {
            context.contains(&format!(" {note_id}: \""))
        } else {
            !context.is_empty()
        };

        let tally = tallies.entry((split, is_related)).or_default();
        tally.recalled += usize::from(is_recalled);
        tally.prompts += 1;
        if split == "tune" && is_recalled != is_related {
            println!("{row:?}\n{context}");
        }
    }
    println!("by (split, related): {tallies:?}");

    // These are the figures that docs/benchmarks.md reports.
    let recalled = |is_related| {
        tallies[&("tune", is_related)].recalled + tallies[&("held-out", is_related)].recalled
    };
    assert!(recalled(true) >= 40 && recalled(false) <= 2);
}

#[test]
fn each_decision_gets_its_record_and_a_replaced_one_is_retired() {
    let repo = Repo::with([]);
    let decide = |args: &str| repo.cli(&format!("note add --kind decision {args}")).ok();
    let export = || {
        repo.json("note export")["written"]
            .as_array()
            .unwrap()
            .len()
    };
    decide("'Keep the deprecated client. It holds sessions'");
    assert_eq!(export(), 1);

    decide("'Keep the deprecated client. Rate limits need it too'");
    assert_eq!(export(), 1);

    decide("'Drop the old client' --replaces 1");
    assert_lacks(repo.cli("note search sessions").ok(), &["holds sessions"]);
    assert_eq!(export(), 1);
    assert_has(
        repo.cli("--home ../teammate note search drop").ok(),
        &["Drop the old client"],
    );
}
