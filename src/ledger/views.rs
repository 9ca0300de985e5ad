//! The one view that belongs to no feature: what a session was asked, planned and changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::chunk::Line;
use super::schema::{Body, Handover, Record, SessionId, Source, Start, Step, WorktreeId};
use super::view::View;
use crate::util::path::RepoPath;
use crate::util::text::is_listed;
use crate::util::time::Timestamp;
use crate::util::{fingerprint, push_bounded};

const MAX_REQUESTS: usize = 12;
const MAX_FILES: usize = 5_000;
const MAX_AGENTS: usize = 64;

/// A prompt made only of these words steers a task, but does not state one.
const FILLER: &str = "a again ahead all alright and carry continue cool do done fine go going \
    good great it k keep let's lets lgtm looks next nice now ok okay on perfect please proceed \
    resume retry right sounds sure thank thanks that the then try with work working y yeah yep \
    yes you 继续 好的 続けて";

/// What the ledger knows of one session. Get it with [`State::view`](super::State::view).
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Session {
    /// Its short name, such as `amber-fox`. Empty for a session that the ledger does not know.
    pub name: String,
    pub(crate) worktree: WorktreeId,
    pub(crate) transcript: Option<String>,
    pub(crate) origin: Option<String>,
    /// The session whose conversation this one holds a copy of.
    pub(crate) forked_from: Option<String>,
    pub(crate) started: Timestamp,
    /// The first request, then the latest ones.
    pub requests: Vec<String>,
    pub(crate) omitted_requests: usize,
    pub(crate) ending: Ending,
    /// The agent's last words.
    pub reply: String,
    pub(crate) handover: Option<Handover>,
    /// It joined through MCP or the command line, and no hook speaks for it.
    pub(crate) is_hookless: bool,
    plans: Vec<Plan>,
    subagents: Vec<Subagent>,
    files: BTreeMap<RepoPath, ChangedFile>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Plan {
    /// The subagent whose plan it is; `None` for the main agent.
    agent: Option<String>,
    steps: Vec<Step>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Subagent {
    id: String,
    agent_type: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct ChangedFile {
    last_changed: Timestamp,
    /// Hashes of the ids of the subagents that have changed it.
    subagents: Vec<u32>,
}

/// Where the latest turn stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Ending {
    #[default]
    NoTurn,
    MidTurn,
    Finished,
    Interrupted,
}

fn hash_subagent(id: &str) -> u32 {
    fingerprint(id) as u32
}

fn states_a_task(prompt: &str) -> bool {
    let lower = prompt.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric() && c != '\'');
    words.any(|word| !word.is_empty() && !is_listed(FILLER, word))
}

impl Session {
    /// Whether the ledger has seen this session begin.
    pub fn is_known(&self) -> bool {
        !self.name.is_empty()
    }

    /// What the session set out to do: its first request.
    pub fn goal(&self) -> Option<&str> {
        self.requests.first().map(String::as_str)
    }

    /// The latest request, where that is not the goal.
    pub fn latest_request(&self) -> Option<&str> {
        self.requests.iter().skip(1).next_back().map(String::as_str)
    }

    pub(crate) fn plan(&self, agent: Option<&str>) -> &[Step] {
        let plan = self
            .plans
            .iter()
            .find(|plan| plan.agent.as_deref() == agent);
        plan.map_or(&[], |plan| &plan.steps)
    }

    /// The type that the host gave a subagent, such as `explorer`.
    pub(crate) fn type_of_subagent(&self, id: &str) -> Option<&str> {
        let subagent = self.subagents.iter().find(|subagent| subagent.id == id)?;
        Some(&subagent.agent_type)
    }

    /// The files that the session changed, the latest first.
    pub(crate) fn files(&self) -> Vec<&RepoPath> {
        self.files_since(Timestamp(0), None)
    }

    /// Those changed after `since`, by one subagent or else by any actor of the session.
    pub(crate) fn files_since(&self, since: Timestamp, agent: Option<&str>) -> Vec<&RepoPath> {
        let subagent = agent.map(hash_subagent);
        let is_wanted = |file: &ChangedFile| {
            file.last_changed > since && subagent.is_none_or(|hash| file.subagents.contains(&hash))
        };
        let mut files: Vec<_> = self
            .files
            .iter()
            .filter(|(_, file)| is_wanted(file))
            .collect();
        files.sort_by_key(|(_, file)| Reverse(file.last_changed));
        files.into_iter().map(|(path, _)| path).collect()
    }

    /// Puts what happened before a fork in front of this session's own requests and files.
    pub(crate) fn inherit(&mut self, mut parent: Self) {
        parent.requests.append(&mut self.requests);
        self.requests = parent.requests;
        self.omitted_requests += parent.omitted_requests;

        parent.files.append(&mut self.files);
        self.files = parent.files;

        self.plans.append(&mut parent.plans);
        self.forked_from = parent.forked_from;
    }

    fn apply_start(&mut self, start: &Start, record: &Record) {
        if !self.is_known() {
            self.name = start.name.clone();
            self.started = record.at;
            self.origin = record.actor.origin.clone();
            if start.source == Source::Fork {
                self.forked_from = start.continues.clone();
            }
        }
        self.is_hookless = start.source == Source::Tool;
        self.worktree = start.worktree.clone();
        if start.transcript.is_some() {
            self.transcript = start.transcript.clone();
        }
    }

    fn add_request(&mut self, text: &str) {
        let is_repeated = self.requests.last().is_some_and(|last| last == text);
        if is_repeated || !states_a_task(text) {
            return;
        }
        if self.requests.len() >= MAX_REQUESTS {
            // The first request is the goal, so the second goes.
            self.requests.remove(1);
            self.omitted_requests += 1;
        }
        self.requests.push(text.to_owned());
    }

    fn add_file(&mut self, path: &RepoPath, record: &Record) {
        let file = self.files.entry(path.clone()).or_default();
        file.last_changed = record.at;
        if let Some(hash) = record.actor.agent.as_deref().map(hash_subagent)
            && !file.subagents.contains(&hash)
        {
            push_bounded(&mut file.subagents, hash, MAX_AGENTS);
        }

        // The oldest tenth goes at once, so that this sort is rare.
        if self.files.len() > MAX_FILES {
            let oldest: Vec<RepoPath> = self
                .files()
                .into_iter()
                .skip(MAX_FILES * 9 / 10)
                .cloned()
                .collect();
            for path in &oldest {
                self.files.remove(path);
            }
        }
    }

    fn apply_handover(&mut self, handover: &Handover, record: &Record) {
        // No hook reported this session's edits or the end of its turn.
        if self.is_hookless {
            self.ending = Ending::Finished;
            for path in &handover.files {
                self.add_file(path, record);
            }
        }
        self.handover = Some(Handover {
            files: Vec::new(),
            ..handover.clone()
        });
    }
}

impl View for Session {
    const NAME: &'static str = "sessions";
    type Key = SessionId;

    fn keys(record: &Record) -> Vec<SessionId> {
        let matters = matches!(
            record.body,
            Body::Start(_)
                | Body::AgentStart { .. }
                | Body::Prompt { .. }
                | Body::Plan { .. }
                | Body::Handover(_)
                | Body::Edit(_)
                | Body::Stop { .. }
        );
        if matters && record.actor.session.is_agent() {
            vec![record.actor.session.clone()]
        } else {
            Vec::new()
        }
    }

    fn may_concern(session: &SessionId, line: Line<'_>) -> bool {
        line.may_mention(&session.id)
    }

    fn apply(&mut self, _: &SessionId, record: &Record) {
        let agent = &record.actor.agent;
        match &record.body {
            Body::Start(start) => self.apply_start(start, record),
            Body::AgentStart { agent_type } => {
                let subagent = Subagent {
                    id: agent.clone().unwrap_or_default(),
                    agent_type: agent_type.clone(),
                };
                self.subagents.retain(|known| known.id != subagent.id);
                push_bounded(&mut self.subagents, subagent, MAX_AGENTS);
            }
            Body::Prompt { text } => {
                self.ending = Ending::MidTurn;
                self.add_request(text);
            }
            Body::Plan { steps } => {
                let plan = Plan {
                    agent: agent.clone(),
                    steps: steps.clone(),
                };
                self.plans.retain(|earlier| earlier.agent != plan.agent);
                push_bounded(&mut self.plans, plan, MAX_AGENTS);
            }
            Body::Handover(handover) => self.apply_handover(handover, record),
            Body::Edit(edit) => self.add_file(&edit.path, record),
            Body::Stop { interrupted, reply } => {
                self.ending = if *interrupted {
                    Ending::Interrupted
                } else {
                    Ending::Finished
                };
                self.reply = reply.clone();
            }
            _ => {}
        }
    }
}
