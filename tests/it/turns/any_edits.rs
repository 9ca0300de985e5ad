//! Three agents and a person make random edits over many turns, and every command agrees with a model.
//!
//! `PROPTEST_CASES` sets the number of cases for a longer run.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::model::{Action, File, PERSON, Writer};
use crate::support::{Agent, Repo, seeded};

#[derive(Clone, Debug)]
enum Event {
    Edit {
        actor: usize,
        file: usize,
        action: Action,
        place: usize,
        by_script: bool,
    },
    Prompt {
        agent: usize,
    },
    Commit {
        actor: usize,
    },
}

fn event() -> impl Strategy<Value = Event> {
    let action = prop_oneof![
        Just(Action::Insert),
        Just(Action::Replace),
        Just(Action::Delete)
    ];
    let edit = (0..=PERSON, 0..2usize, action, 0..100usize, any::<bool>());
    prop_oneof![
        10 => edit.prop_map(|(actor, file, action, place, by_script)| Event::Edit { actor, file, action, place, by_script }),
        3 => (0..PERSON).prop_map(|agent| Event::Prompt { agent }),
        1 => (0..=PERSON).prop_map(|actor| Event::Commit { actor }),
    ]
}

struct World<'a> {
    repo: &'a Repo,
    agents: Vec<Agent<'a>>,
    files: Vec<File>,
    turns: [usize; PERSON + 1],
    /// Each turn that has made an edit, with the texts of the files before its first one.
    edited: Vec<(Writer, Vec<String>)>,
}

impl<'a> World<'a> {
    fn new(repo: &'a Repo) -> Self {
        let files = vec![File::new("a", "\n", true), File::new("b", "\r\n", false)];
        for file in &files {
            repo.write(file.name, file.text());
        }
        repo.sh("git add -A && git commit -qm Files");
        Self {
            repo,
            agents: ["codex", "claude", "codex"]
                .map(|host| repo.agent(host).asked("turn 0"))
                .into(),
            files,
            turns: [0; PERSON + 1],
            edited: Vec::new(),
        }
    }

    fn play(&mut self, event: &Event) {
        match *event {
            Event::Edit {
                actor,
                file,
                action,
                place,
                by_script,
            } => {
                let writer = Writer {
                    actor,
                    turn: self.turns[actor],
                };
                if self.edited.iter().all(|(earlier, _)| *earlier != writer) {
                    self.edited
                        .push((writer, self.files.iter().map(File::text).collect()));
                }
                self.files[file].change(writer, action, place);
                self.save(actor, &self.files[file], by_script);
            }
            Event::Prompt { agent } => {
                self.turns[agent] += 1;
                self.agents[agent].stop();
                self.agents[agent].prompt(&format!("turn {}", self.turns[agent]));
            }
            Event::Commit { actor } => {
                let command = "git commit -qam Work --allow-empty";
                match self.agents.get(actor) {
                    Some(agent) => drop(agent.call(
                        "Bash",
                        serde_json::json!({"command": "sh commit"}),
                        |_| self.repo.try_sh(command).code.unwrap(),
                    )),
                    None => {
                        self.repo.sh(command);
                        self.let_a_scan_see_it();
                    }
                }
                self.files.iter_mut().for_each(File::commit);
            }
        }
    }

    fn save(&self, actor: usize, file: &File, by_script: bool) {
        match self.agents.get(actor) {
            Some(agent) if by_script => {
                self.repo.write("../new", file.text());
                self.repo
                    .write("../script", format!("cat ../new > {}", file.name));
                assert!(agent.shell("sh ../script").ran());
            }
            Some(agent) => assert!(agent.edit(file.name, &file.text()).ran()),
            None => {
                self.repo.write(file.name, file.text());
                self.let_a_scan_see_it();
            }
        }
    }

    /// Two saves between scans are one change to the ledger, and two to the model.
    fn let_a_scan_see_it(&self) {
        self.agents[0].pretend("make", 0);
    }

    fn texts(&self) -> Vec<String> {
        self.files
            .iter()
            .map(|file| self.repo.read(file.name))
            .collect()
    }

    fn check_blame(&self) {
        for file in &self.files {
            let rows = self.repo.json_lines(&format!("blame {}", file.name));
            assert_eq!(rows.len(), file.present().count());
            for (row, line) in rows.iter().zip(file.present()) {
                let (session, prompt) = match line.writer {
                    None => (None, None),
                    Some(Writer { actor: PERSON, .. }) => (Some("outside"), None),
                    Some(Writer { actor, turn }) => {
                        (Some(&*self.agents[actor].id), Some(format!("turn {turn}")))
                    }
                };
                assert_eq!(
                    (row["session"].as_str(), row["prompt"].as_str()),
                    (session, prompt.as_deref()),
                    "{row}"
                );
                assert_eq!(row["commit"].is_string(), line.is_in_head, "{row}");
            }
        }
    }

    fn check_stage(&self, agent: usize) {
        self.repo
            .cli(&format!("stage --session {}", self.agents[agent].id))
            .ok();
        for file in &self.files {
            let staged = self.repo.sh(&format!("git show :{}", file.name));
            assert_eq!(lines_of(&staged), file.staged_for(agent));
            assert_same_order(&staged, &file.text());
            assert_same_order(
                &staged,
                &self.repo.sh(&format!("git show HEAD:{}", file.name)),
            );
        }
        self.repo.sh("git reset -q");
    }

    fn check_undo(&self, agent: usize) {
        let Some((turn, texts_before_turn)) =
            self.edited.iter().rfind(|(turn, _)| turn.actor == agent)
        else {
            return;
        };
        let now = self.texts();
        let disturbed: Vec<_> = self
            .files
            .iter()
            .flat_map(|file| file.disturbed(*turn))
            .collect();
        let is_visible = self
            .files
            .iter()
            .zip(&now)
            .any(|(file, now)| file.without(*turn) != lines_of(now));
        if !is_visible {
            return;
        }

        let session = &self.agents[agent].id;
        self.repo
            .sh(&format!("hookledger diff --session {session} > ../patch"));
        let undo = self.repo.cli(&format!("undo --session {session}"));
        if undo.code != Some(0) {
            assert!(
                !disturbed.is_empty(),
                "a false conflict: {}{}",
                undo.stdout,
                undo.stderr
            );
            assert_eq!(self.texts(), now);
            return;
        }

        let undone = self.texts();
        for (position, file) in self.files.iter().enumerate() {
            assert_eq!(
                lines_of(&undone[position]),
                file.without(*turn),
                "{}",
                undo.stdout
            );
            assert_same_order(&undone[position], &now[position]);
            assert_same_order(&undone[position], &texts_before_turn[position]);
        }
        self.repo.cli("redo").ok();
        assert_eq!(self.texts(), now);

        self.repo.sh("git apply -R --whitespace=nowarn ../patch");
        assert_eq!(self.texts(), undone);
        self.repo.sh("git apply --whitespace=nowarn ../patch");
    }
}

fn lines_of(text: &str) -> BTreeSet<&str> {
    let lines: BTreeSet<&str> = text.lines().collect();
    assert_eq!(
        lines.len(),
        text.lines().count(),
        "a line is doubled: {text}"
    );
    lines
}

/// The lines that both have stand in the same order.
#[track_caller]
fn assert_same_order(one: &str, other: &str) {
    let shared = |text: &'_ str, with: &'_ str| -> Vec<String> {
        text.lines()
            .filter(|line| with.lines().any(|it| it == *line))
            .map(str::to_owned)
            .collect()
    };
    assert_eq!(shared(one, other), shared(other, one));
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn blame_stage_diff_undo_and_redo_agree_with_the_model(events in prop::collection::vec(event(), 5..40)) {
        let repo = Repo::with([]);
        let mut world = World::new(&repo);
        for event in &events {
            world.play(event);
        }

        world.check_blame();
        for agent in 0..PERSON {
            world.check_stage(agent);
            world.check_undo(agent);
        }
        world.check_blame();
    }
}
