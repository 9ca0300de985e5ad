//! Short names for sessions, such as `amber-fox`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::host;
use crate::ledger::journal::Line;
use crate::ledger::views::Session;
use crate::ledger::{Actor, Body, Host, Record, SessionId, State, View};
use crate::util::fingerprint;
use crate::util::text::one_line;

const ADJECTIVES: &str = "\
    amber ashen azure bold brave brisk calm civil clear coral crisp deft dusky eager early fair \
    fleet frank fresh glad golden grand green hardy hazel icy ivory jade jolly keen kind lilac \
    lively lucid lunar mellow merry misty noble olive pale plum polar proud quick quiet rapid \
    rosy royal ruby rustic sandy sharp silver snowy solar steady sunny swift tidy vivid warm \
    wise witty";
const ANIMALS: &str = "\
    badger bear beaver bison boar carp cat cobra crab crane crow deer dove duck eagle eel elk \
    falcon ferret finch fox frog gecko goat goose gull hare hawk heron ibis jay koala lark lemur \
    lion llama lynx mole moose moth newt otter owl panda pike puma quail raven robin seal shrew \
    stoat stork swan tapir tern tiger toad trout viper vole whale wolf wren";
const WORDS_PER_LIST: u64 = 64;
/// After this many names were taken, a number is added.
const PLAIN_ATTEMPTS: u64 = 4;

fn pick(words: &'static str, hash: u64) -> &'static str {
    words
        .split(' ')
        .nth((hash % WORDS_PER_LIST) as usize)
        .unwrap_or_default()
}

/// The names that `session` may take, the best first. The same id gets the same names everywhere.
pub fn candidates(session: &SessionId) -> impl Iterator<Item = String> {
    (0u64..).map(move |attempt| {
        let hash = fingerprint(&(&session.id, attempt));
        let name = format!("{}-{}", pick(ADJECTIVES, hash), pick(ANIMALS, hash >> 8));
        if attempt < PLAIN_ATTEMPTS {
            name
        } else {
            format!("{name}-{}", (hash >> 16) % attempt.pow(3))
        }
    })
}

/// The first of its candidates that no other session of the project has.
pub fn choose(state: &State, session: &SessionId) -> String {
    let is_free = |name: &String| NameOwner::of(state, name).is_none_or(|owner| owner == *session);
    candidates(session).find(is_free).unwrap_or_default()
}

/// The session that a person means by a name, `host/name`, an id, or the start of an id.
pub fn find(state: &State, typed: &str) -> Result<SessionId> {
    let hosts = host::HOOKED.into_iter().chain([Host::OTHER]);
    let mut with_this_id = hosts.map(|host| SessionId::new(host, typed));
    if let Some(session) = with_this_id.find(|id| state.view::<Session>(id).is_known()) {
        return Ok(session);
    }

    let name = typed.rsplit('/').next().unwrap_or(typed);
    if let Some(session) = NameOwner::of(state, name) {
        return Ok(session);
    }

    if typed == "user" {
        return Ok(SessionId::outside());
    }
    let people = [SessionId::outside(), SessionId::person()];
    match people.into_iter().find(|person| person.id == typed) {
        Some(person) => Ok(person),
        None => find_by_prefix(state, typed),
    }
}

/// As [`find`], with the owner that the session belongs to.
pub fn find_actor(state: &State, typed: &str) -> Result<Actor> {
    Ok(with_origin(state, find(state, typed)?.into()))
}

/// The environment and a name do not say which session this one continues. The ledger does.
pub fn with_origin(state: &State, mut actor: Actor) -> Actor {
    actor.origin = state.view::<Session>(&actor.session).origin;
    actor
}

fn find_by_prefix(state: &State, prefix: &str) -> Result<SessionId> {
    let mut matches = BTreeSet::new();
    state.search_backwards(
        |line| line.may_mention(prefix) && line.kind() == "start",
        |record| {
            if record.actor.session.id.starts_with(prefix) {
                matches.insert(record.actor.session.clone());
            }
            matches.len() < 2
        },
    )?;

    let shown = one_line(prefix, 60);
    if matches.len() > 1 {
        bail!("several sessions' ids begin with {shown}; use its name");
    }
    match matches.pop_first() {
        Some(session) => Ok(session),
        None => bail!("this project has no session {shown}; `hookledger status` names the latest"),
    }
}

/// The session that has a name, by that name.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NameOwner(pub Option<SessionId>);

impl NameOwner {
    fn of(state: &State, name: &str) -> Option<SessionId> {
        state.view::<Self>(&name.to_owned()).0
    }
}

impl View for NameOwner {
    const NAME: &'static str = "names";
    type Key = String;

    fn keys(record: &Record) -> Vec<String> {
        match &record.body {
            Body::Start(start) => vec![start.name.clone()],
            _ => Vec::new(),
        }
    }

    fn may_concern(name: &String, line: Line<'_>) -> bool {
        line.may_mention(name)
    }

    fn apply(&mut self, _: &String, record: &Record) {
        self.0.get_or_insert_with(|| record.actor.session.clone());
    }
}
