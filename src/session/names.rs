//! Short names for sessions, such as `amber-fox`.

use anyhow::{Result, bail};

use super::NameOwner;
use crate::ledger::views::Session;
use crate::ledger::{Host, SessionId, State};
use crate::util::fingerprint;
use crate::util::text::one_line;

const ADJECTIVES: &str = "amber ashen azure bold brave brisk calm civil clear coral crisp deft dusky eager early \
    fair fleet frank fresh glad golden grand green hardy hazel icy ivory jade jolly keen kind lilac lively lucid \
    lunar mellow merry misty noble olive pale plum polar proud quick quiet rapid rosy royal ruby rustic sandy \
    sharp silver snowy solar steady sunny swift tidy vivid warm wise witty";
const ANIMALS: &str = "badger bear beaver bison boar carp cat cobra crab crane crow deer dove duck eagle eel elk \
    falcon ferret finch fox frog gecko goat goose gull hare hawk heron ibis jay koala lark lemur lion llama lynx \
    mole moose moth newt otter owl panda pike puma quail raven robin seal shrew stoat stork swan tapir tern tiger \
    toad trout viper vole whale wolf wren";

/// The names that `session` may take, best first. The same id gets the same names everywhere.
pub fn candidates(session: &SessionId) -> impl Iterator<Item = String> {
    let pick = |words: &'static str, hash: u64| {
        words.split(' ').nth(hash as usize % 64).unwrap_or_default()
    };
    (0u64..).map(move |attempt| {
        let hash = fingerprint(&(&session.id, attempt));
        let name = format!("{}-{}", pick(ADJECTIVES, hash), pick(ANIMALS, hash >> 8));
        if attempt < 4 {
            name
        } else {
            format!("{name}-{}", (hash >> 16) % (attempt * attempt * attempt))
        }
    })
}

/// The first of its candidates that no other session of the project has.
pub fn choose(state: &State, session: &SessionId) -> String {
    let is_free = |name: &String| {
        state
            .view::<NameOwner>(name)
            .0
            .is_none_or(|owner| owner == *session)
    };
    candidates(session).find(is_free).unwrap_or_default()
}

/// The session that a person means by a name, `host/name`, an id, or the start of an id.
pub fn find(state: &State, typed: &str) -> Result<SessionId> {
    let named = state
        .view::<NameOwner>(&typed.rsplit('/').next().unwrap_or(typed).to_owned())
        .0;
    let mut exact = crate::host::HOOKED
        .into_iter()
        .chain([Host::OTHER])
        .map(|host| SessionId::new(host, typed));
    let people = [SessionId::outside(), SessionId::person()]
        .into_iter()
        .find(|person| person.id == typed);
    if let Some(session) = exact
        .find(|id| state.view::<Session>(id).is_known())
        .or(named)
        .or(people)
    {
        return Ok(session);
    }
    let mut matches = std::collections::BTreeSet::new();
    state.search_backwards(
        |line| line.may_mention(typed) && line.kind() == "start",
        |record| {
            matches.extend(
                Some(record.actor.session.clone()).filter(|session| session.id.starts_with(typed)),
            );
            matches.len() < 2
        },
    )?;
    match (matches.pop_first(), matches.is_empty()) {
        (Some(session), true) => Ok(session),
        (Some(_), false) => bail!(
            "several sessions' ids begin with {}; use its name",
            one_line(typed, 60)
        ),
        (None, _) => {
            bail!(
                "this project has no session {}; `hookledger status` names the latest",
                one_line(typed, 60)
            )
        }
    }
}
