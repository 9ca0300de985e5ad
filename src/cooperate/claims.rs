//! Claiming and releasing parts of the project. A claim holds in all its worktrees.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::{Operation, optional_text};
use crate::cooperate::Claims;
use crate::ledger::schema::Claim;
use crate::ledger::{Actor, Body};
use crate::session::ActorNames;
use crate::util::area::Area;
use crate::util::text::{list, one_line, quote};
use crate::util::time::rough;

pub const DEFAULT_DURATION: Duration = Duration::from_hours(1);
pub(super) const MAX_DURATION: Duration = Duration::from_hours(7 * 24);
const MAX_CLAIMS: usize = 1_000;

/// `src/auth/ is claimed by codex/amber-fox for 59 min more: "why"`.
pub fn describe(who: &ActorNames<'_>, holder: &Actor, claim: &Claim) -> String {
    let why = match claim.reason.is_empty() {
        true => who
            .task(&holder.session)
            .map(|task| format!(", {task}"))
            .unwrap_or_default(),
        false => format!(": {}", quote(&claim.reason, 80)),
    };
    let until = claim.task.map_or_else(
        || format!("for {} more", rough(claim.until.since(who.now))),
        |id| format!("for task {id}"),
    );
    format!(
        "{} is claimed by {} {until}{why}",
        claim.area,
        who.name(holder)
    )
}

/// Claims all of `areas`, or none. Claiming one's own again renews it.
pub fn claim(
    operation: &mut Operation<'_>,
    areas: &[Area],
    duration: Duration,
    reason: Option<&str>,
    task: Option<u32>,
) -> Result<Vec<Claim>> {
    ensure!(
        !duration.is_zero() && duration <= MAX_DURATION,
        "a claim lasts for more than no time, and at most 7 days"
    );
    let reason = one_line(&optional_text(reason, "reason", 500)?, 500);
    let held = Claims::in_force(operation.state(), operation.now);
    ensure!(
        held.len() + areas.len() <= MAX_CLAIMS,
        "a project holds at most {MAX_CLAIMS} claims; claim a directory or a glob instead"
    );
    let in_the_way = held.iter().filter(|(holder, claim)| {
        !holder.same_owner(&operation.actor) && areas.iter().any(|area| area.overlaps(&claim.area))
    });
    let who = operation.who();
    let conflicts: Vec<String> = in_the_way
        .take(5)
        .map(|(holder, claim)| describe(&who, holder, claim))
        .collect();
    if !conflicts.is_empty() {
        bail!("nothing was claimed, because {}", conflicts.join("; "));
    }
    let claims: Vec<Claim> = areas
        .iter()
        .map(|area| Claim {
            area: area.clone(),
            until: operation.now.plus(duration),
            reason: reason.clone(),
            task,
        })
        .collect();
    claims
        .iter()
        .for_each(|claim| operation.push(Body::Claim(claim.clone())));
    Ok(claims)
}

pub fn claimed_text(claims: &[Claim], duration: Duration) -> String {
    format!(
        "Claimed {} for {}. Other agents' writes there are refused.",
        list(claims.iter().map(|claim| &claim.area), 10),
        rough(duration)
    )
}

pub(super) fn release_where(
    operation: &mut Operation<'_>,
    wanted: impl Fn(&Actor, &Claim) -> bool,
) -> Vec<Area> {
    let held = Claims::in_force(operation.state(), operation.now).into_iter();
    let (released, kept): (Vec<_>, Vec<_>) =
        held.partition(|(holder, claim)| wanted(holder, claim));
    let areas: Vec<Area> = released.into_iter().map(|(_, claim)| claim.area).collect();
    if !areas.is_empty() {
        operation.push(Body::Release {
            areas: areas.clone(),
        });
    }
    // The same area may also be held for another task, or by itself.
    for (holder, claim) in kept
        .into_iter()
        .filter(|(_, claim)| areas.contains(&claim.area))
    {
        operation.push_as(holder, Body::Claim(claim));
    }
    areas
}

/// Releases the caller's claims within `areas`, or all of them. A person may release anyone's, by naming it.
pub fn release(operation: &mut Operation<'_>, areas: &[Area]) -> Result<Vec<Area>> {
    let actor = operation.actor.clone();
    let is_within = |claim: &Claim| {
        areas
            .iter()
            .any(|area| *area == claim.area || area.contains(&claim.area.base()))
    };
    let may_release = |holder: &Actor| {
        holder.same_owner(&actor) || (!actor.session.is_agent() && !areas.is_empty())
    };
    let released = release_where(operation, |holder, claim| {
        may_release(holder) && (areas.is_empty() || is_within(claim))
    });
    let held = Claims::in_force(operation.state(), operation.now);
    match held.iter().find(|(_, claim)| {
        released.is_empty() && areas.iter().any(|area| area.overlaps(&claim.area))
    }) {
        Some((holder, claim)) => bail!(
            "nothing was released: {}",
            describe(&operation.who(), holder, claim)
        ),
        None => Ok(released),
    }
}

pub fn released_text(areas: &[Area]) -> String {
    if areas.is_empty() {
        "There was no claim to release.".into()
    } else {
        format!("Released {}.", list(areas, 10))
    }
}
