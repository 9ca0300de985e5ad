//! Claiming and releasing parts of the project. A claim holds in all its worktrees.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::input::optional_text;
use super::{Claims, Operation};
use crate::ledger::schema::Claim;
use crate::ledger::{Actor, Body};
use crate::session::ActorNames;
use crate::util::area::Area;
use crate::util::spelling::Spelling;
use crate::util::text::{list, one_line, quote};
use crate::util::time::rough;

pub const DEFAULT_DURATION: Duration = Duration::from_hours(1);
pub(super) const MAX_DURATION: Duration = Duration::from_hours(7 * 24);
const MAX_CLAIMS: usize = 1_000;
const MAX_REASON_BYTES: usize = 500;
const SHOWN_REASON_BYTES: usize = 80;
const SHOWN_CONFLICTS: usize = 5;
const SHOWN_AREAS: usize = 10;

pub struct ClaimRequest<'a> {
    pub areas: &'a [Area],
    pub duration: Duration,
    pub reason: Option<&'a str>,
    /// The task that needs these areas, and releases them when it is done.
    pub task: Option<u32>,
}

/// Claims all of the areas, or none. Claiming one's own again renews it.
pub fn claim(operation: &mut Operation<'_>, request: &ClaimRequest<'_>) -> Result<()> {
    ensure!(
        !request.duration.is_zero() && request.duration <= MAX_DURATION,
        "a claim lasts for more than no time, and at most 7 days"
    );
    let reason = optional_text(request.reason, "reason", MAX_REASON_BYTES)?;
    let reason = one_line(&reason, MAX_REASON_BYTES);

    ensure_available(operation, request.areas)?;

    for area in request.areas {
        operation.push(Body::Claim(Claim {
            area: area.clone(),
            until: operation.now.plus(request.duration),
            reason: reason.clone(),
            task: request.task,
        }));
    }
    Ok(())
}

fn ensure_available(operation: &Operation<'_>, areas: &[Area]) -> Result<()> {
    let held = Claims::in_force(operation.state(), operation.now);
    ensure!(
        held.len() + areas.len() <= MAX_CLAIMS,
        "a project holds at most {MAX_CLAIMS} claims; claim a directory or a glob instead"
    );

    let names = operation.names();
    let spelling = operation.project.worktree.spelling();
    let conflicts: Vec<String> = held
        .iter()
        .filter(|(holder, claim)| {
            !holder.same_owner(&operation.actor) && overlaps(claim, areas, spelling)
        })
        .take(SHOWN_CONFLICTS)
        .map(|(holder, claim)| describe(&names, holder, claim))
        .collect();
    ensure!(
        conflicts.is_empty(),
        "nothing was claimed, because {}",
        conflicts.join("; ")
    );
    Ok(())
}

/// Releases the caller's claims within `areas`, or all of them if there are no `areas`.
/// A person may also release anyone else's claim, by naming it.
pub fn release(operation: &mut Operation<'_>, areas: &[Area]) -> Result<Vec<Area>> {
    let caller = operation.actor.clone();
    if areas.is_empty() {
        let is_own = |holder: &Actor, _: &Claim| holder.same_owner(&caller);
        return Ok(release_where(operation, is_own));
    }

    let spelling = operation.project.worktree.spelling();
    let is_person = !caller.session.is_agent();
    let released = release_where(operation, |holder, claim| {
        (is_person || holder.same_owner(&caller)) && is_within(claim, areas, spelling)
    });

    if released.is_empty() {
        let held = Claims::in_force(operation.state(), operation.now);
        if let Some((holder, claim)) = held
            .iter()
            .find(|(_, claim)| overlaps(claim, areas, spelling))
        {
            let description = describe(&operation.names(), holder, claim);
            bail!("nothing was released: {description}");
        }
    }
    Ok(released)
}

/// Releases the claims that were made for a task, whoever holds them.
pub(super) fn release_for_task(operation: &mut Operation<'_>, id: u32) {
    release_where(operation, |_, claim| claim.task == Some(id));
}

fn release_where(
    operation: &mut Operation<'_>,
    should_release: impl Fn(&Actor, &Claim) -> bool,
) -> Vec<Area> {
    let mut released = Vec::new();
    let mut kept = Vec::new();
    for (holder, claim) in Claims::in_force(operation.state(), operation.now) {
        if should_release(&holder, &claim) {
            released.push(claim.area);
        } else {
            kept.push((holder, claim));
        }
    }

    if !released.is_empty() {
        operation.push(Body::Release {
            areas: released.clone(),
        });
    }

    // A release ends every claim on its areas, so one held for another task is made again.
    for (holder, claim) in kept {
        if released.contains(&claim.area) {
            operation.push_as(holder, Body::Claim(claim));
        }
    }
    released
}

fn overlaps(claim: &Claim, areas: &[Area], spelling: Spelling) -> bool {
    let claimed = spelling.fold_area(&claim.area);
    areas
        .iter()
        .any(|area| spelling.fold_area(area).overlaps(&claimed))
}

fn is_within(claim: &Claim, areas: &[Area], spelling: Spelling) -> bool {
    let claimed = spelling.fold_area(&claim.area);
    let mut folded = areas.iter().map(|area| spelling.fold_area(area));
    folded.any(|area| area == claimed || area.contains(&claimed.base()))
}

/// `src/auth/ is claimed by codex/amber-fox for 59 min more: "why"`.
pub fn describe(names: &ActorNames<'_>, holder: &Actor, claim: &Claim) -> String {
    let how_long = match claim.task {
        Some(id) => format!("for task {id}"),
        None => format!("for {} more", rough(claim.until.since(names.now))),
    };

    let why = if !claim.reason.is_empty() {
        format!(": {}", quote(&claim.reason, SHOWN_REASON_BYTES))
    } else if let Some(goal) = names.working_on(&holder.session) {
        format!(", {goal}")
    } else {
        String::new()
    };

    let holder = names.name(holder);
    format!("{} is claimed by {holder} {how_long}{why}", claim.area)
}

pub fn claimed_text(request: &ClaimRequest<'_>) -> String {
    format!(
        "Claimed {} for {}. Other agents' edits there are refused.",
        list(request.areas, SHOWN_AREAS),
        rough(request.duration)
    )
}

pub fn released_text(areas: &[Area]) -> String {
    if areas.is_empty() {
        "There was no claim to release.".into()
    } else {
        format!("Released {}.", list(areas, SHOWN_AREAS))
    }
}
