use std::time::Duration;

use super::*;
use crate::guard::example::{DELETE, Example, NOW, actor, touch};
use crate::guard::facts::{Facts, Peer, Touch};
use crate::guard::repeats::{Repeats, refusal_key};
use crate::guard::rules::before_tool;
use crate::ledger::{Body, CallId, Record, View};
use crate::session::Refusal;
use crate::settings::{Mode, Settings};
use crate::shell::How;

fn facts(example: &Example, touches: Vec<Touch>) -> Facts<'_> {
    let peers = vec![Peer {
        actor: actor("peer"),
        is_live: true,
        was_active_meanwhile: true,
    }];
    Facts {
        peers,
        ..example.facts(touches)
    }
}

/// Such as `Refused discard`, or `run: Confirmed discard, advise overlap`.
fn spelled(decision: &Decision) -> String {
    let spell = |ruling: &Ruling| format!("{:?} {}", ruling.verdict, ruling.finding.rule);
    match decision {
        Decision::Refuse(rulings) => Vec::from_iter(rulings.iter().map(spell)).join(", "),
        Decision::Run { confirmed, advice } => {
            let advice = advice
                .iter()
                .map(|finding| format!("advise {}", finding.rule));
            format!(
                "run: {}",
                Vec::from_iter(confirmed.iter().map(spell).chain(advice)).join(", ")
            )
        }
    }
}

fn decide_on(example: &Example, touches: Vec<Touch>, repeats: &Repeats) -> Decision {
    let facts = facts(example, touches);
    decide(
        before_tool(&facts),
        &facts,
        repeats,
        &Settings::default(),
        NOW,
    )
}

/// Adds an earlier refusal of the gravest finding in `touches`, and returns it.
fn refuse(example: &mut Example, touches: Vec<Touch>, ago: Duration) -> &mut Refusal {
    let facts = facts(example, touches);
    let key = refusal_key(&before_tool(&facts)[0], &facts);
    let call = Some(CallId("first".into()));
    let refusal = Refusal {
        key,
        at: NOW.minus(ago),
        call,
        transcript_length: None,
        allowed: false,
        confirmed: false,
    };
    example.context.refusals.push(refusal);
    example.context.refusals.last_mut().unwrap()
}

fn peers_file() -> Vec<Touch> {
    vec![touch("a", DELETE, "peer")]
}

fn unkept_file() -> Vec<Touch> {
    let mut touches = peers_file();
    touches[0].is_kept = false;
    touches
}

#[test]
fn a_first_attempt_gets_what_each_rules_mode_says() {
    let edit = || touch("b", How::Edit, "peer");
    let cases = [
        (vec![], "run: "),
        (vec![edit()], "run: advise overlap"),
        (peers_file(), "Refused discard"),
        ([peers_file(), vec![edit()]].concat(), "Refused discard"),
        (unkept_file(), "Denied irreversible"),
    ];
    for (touches, expected) in cases {
        assert_eq!(
            spelled(&decide_on(
                &Example::new("true"),
                touches,
                &Repeats::default()
            )),
            expected
        );
    }
}

#[test]
fn a_mode_that_an_entry_declares_caps_its_finding() {
    let cases = [
        (Mode::Off, "run: "),
        (Mode::Advise, "run: advise irreversible"),
        (Mode::Confirm, "Refused irreversible"),
    ];
    for (mode, expected) in cases {
        let example = Example::new("rm -rf /");
        let facts = example.facts(Vec::new());
        let mut findings = before_tool(&facts);
        findings[0].declared_mode = Some(mode);
        let decision = decide(
            findings,
            &facts,
            &Repeats::default(),
            &Settings::default(),
            NOW,
        );
        assert_eq!(spelled(&decision), expected);
    }
}

#[test]
fn a_repeat_confirms_only_after_the_model_could_read_the_refusal() {
    let (refused, confirmed) = ("Refused discard", "run: Confirmed discard");
    let cases = [
        // Milliseconds since the refusal, and whether the transcript shows a new request.
        (10, Some(true), confirmed),
        (60_000, Some(false), refused),
        (999, None, refused),
        (1_000, None, confirmed),
    ];
    for (milliseconds, has_new_request, expected) in cases {
        let mut example = Example::new("true");
        let key = refuse(
            &mut example,
            peers_file(),
            Duration::from_millis(milliseconds),
        )
        .key;
        let repeats = Repeats(
            has_new_request
                .map(|is_new| (key, is_new))
                .into_iter()
                .collect(),
        );
        assert_eq!(
            spelled(&decide_on(&example, peers_file(), &repeats)),
            expected,
            "{milliseconds}"
        );
    }
}

#[test]
fn a_confirmation_holds_only_while_the_same_work_is_at_risk() {
    let mut example = Example::new("true");
    refuse(&mut example, peers_file(), Duration::ZERO).confirmed = true;
    let decided = |touches| spelled(&decide_on(&example, touches, &Repeats::default()));
    assert_eq!(decided(peers_file()), "run: Confirmed discard");
    assert_eq!(
        decided([peers_file(), vec![touch("b", DELETE, "peer")]].concat()),
        "Refused discard"
    );

    let mut edited_since = peers_file();
    edited_since[0].authors[0].changed = NOW;
    assert_eq!(decided(edited_since), "Refused discard");
}

#[test]
fn only_a_person_lifts_a_denial() {
    for (allowed, expected) in [
        (false, "Denied irreversible"),
        (true, "run: Confirmed irreversible"),
    ] {
        let mut example = Example::new("true");
        refuse(&mut example, unkept_file(), Duration::from_secs(60)).allowed = allowed;
        assert_eq!(
            spelled(&decide_on(&example, unkept_file(), &Repeats::default())),
            expected
        );
    }
}

#[test]
fn an_allowed_call_may_discard_only_the_files_that_the_person_was_shown() {
    let mut example = Example::new("rm -rf ~");
    refuse(&mut example, Vec::new(), Duration::from_secs(60)).allowed = true;
    let decided = |touches| spelled(&decide_on(&example, touches, &Repeats::default()));
    assert_eq!(decided(Vec::new()), "run: Confirmed irreversible");
    assert_eq!(decided(peers_file()), "Denied irreversible");
}

#[test]
fn advice_is_given_once_and_not_about_what_was_just_confirmed() {
    let mut example = Example::new("true");
    let edit = || vec![touch("a", How::Edit, "peer")];
    let keys = vec![before_tool(&facts(&example, edit()))[0].entries[0].key];
    let told = Record::new(NOW, actor("me"), Body::Told { keys });
    example
        .context
        .apply(&(told.actor.session.clone(), None), &told);
    assert_eq!(
        spelled(&decide_on(&example, edit(), &Repeats::default())),
        "run: "
    );

    let mut example = Example::new("true");
    let overwrite = || vec![touch("a", How::Overwrite, "peer")];
    refuse(&mut example, overwrite(), Duration::from_secs(60));
    assert_eq!(
        spelled(&decide_on(&example, overwrite(), &Repeats::default())),
        "run: Confirmed discard"
    );
}
