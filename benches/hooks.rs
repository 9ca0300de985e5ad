//! Each hook beside `cat`, in a new project, a busy one, and one with a long history.

use std::fs;

use crate::measure::{Report, Samples, Target, memory, time, times};
use crate::world::{READ_ONLY, Session, World, peer, source_file};

const ROUNDS: usize = 400;
const ONE_STATUS: Option<Target> = Some(Target {
    factor: 1.0,
    slack: 3.0,
});
pub const CASES: [(&str, &str, Option<Target>); 10] = [
    ("pre-tool, read-only", "cat", times(1.5)),
    ("post-tool, read-only", "cat", times(1.5)),
    ("pre-tool, patch", "cat", times(2.5)),
    ("post-tool, patch", "cat", times(2.5)),
    ("prompt", "cat", None),
    ("pre-compact", "cat", None),
    ("session-start, compact", "cat", None),
    ("git status", "cat", None),
    ("session-start", "git status", ONE_STATUS),
    ("stop", "git status", ONE_STATUS),
];

/// Plays one session of a thousand events, and repeats its journal under a thousand ids.
fn add_history(world: &World) {
    let session = world.session();
    session.start();
    for number in 0..165 {
        session.prompt("Rename the handlers, and keep the old names working for one release");
        session.shell(READ_ONLY, || {});
        session.patch(&source_file(number % 20));
        session.stop();
    }
    session.shell("git commit -am work", || {
        drop(world.sh("git commit -qam work"))
    });
    session.end();
    let journal = world.ledger_dir().join("journal");
    let template = fs::read_to_string(journal.join("000001.jsonl")).unwrap();
    let copies = 1_000_000usize.div_ceil(template.lines().count()).max(1_000);
    let sessions: Vec<String> = (0..copies)
        .map(|copy| template.replace(&session.id, &format!("past-{copy:031}")))
        .collect();
    for (index, segment) in sessions.chunks((8 << 20) / template.len() + 1).enumerate() {
        fs::write(
            journal.join(format!("{:06}.jsonl", index + 1)),
            segment.concat(),
        )
        .unwrap();
    }
    world.sh(&format!(
        "rm -r {}/state-* && sync",
        world.ledger_dir().display()
    ));
}

pub fn round(session: &Session<'_>, number: usize, label: &str, samples: &mut Samples) {
    let world = session.world;
    let mut add = |case: &str, time: f64| samples.add(format!("{case}{label}"), time);
    add(
        "cat",
        time(
            &mut world.command("cat"),
            &session.payload("PreToolUse", session.tool_fields("Bash", READ_ONLY)),
        )
        .0,
    );
    let (pre, post) = session.shell(READ_ONLY, || {});
    add("pre-tool, read-only", pre);
    add("post-tool, read-only", post);
    let (pre, post) = session.patch(&source_file(number % 20));
    add("pre-tool, patch", pre);
    add("post-tool, patch", post);
    if number.is_multiple_of(5) {
        add("git status", world.git_status());
        let newcomer = world.session();
        add("session-start", newcomer.start());
        newcomer.end();
        add("stop", session.stop());
        add(
            "prompt",
            session.prompt(&format!(
                "Now handle the timeout in step {number} as well, and add a test for it"
            )),
        );
        let (before, after) = session.compact();
        add("pre-compact", before);
        add("session-start, compact", after);
    }
}

pub fn run(report: &mut Report) {
    let (new, busy, old) = (World::new(1_000), World::new(1_000), World::new(1_000));
    busy.make_busy(500);
    add_history(&old);
    let sessions = [
        ("", new.session()),
        (" (busy)", busy.session()),
        (" (history)", old.session()),
    ];
    let rebuild = sessions[2].1.start();
    sessions[..2]
        .iter()
        .for_each(|(_, session)| assert!(session.start() > 0.0));
    let mut samples = Samples::default();
    let first = &sessions[0].1;
    for number in 0..ROUNDS {
        sessions
            .iter()
            .for_each(|(label, session)| round(session, number, label, &mut samples));
        if number % 20 == 0 {
            let payload = first.payload("PreToolUse", first.tool_fields("Bash", READ_ONLY));
            samples.add(
                "cc-safety-net",
                time(
                    new.command(peer("cc-safety-net")).args(["hook", "--codex"]),
                    &payload,
                )
                .0,
            );
        }
    }

    report.heading("A new project of 1,000 files");
    report.compare(&samples, "cat", "cat", None);
    report.compare(&samples, "cc-safety-net", "cat", None);
    CASES
        .iter()
        .for_each(|(case, baseline, target)| report.compare(&samples, case, baseline, *target));
    for (hook, event) in [("pre-tool", "PreToolUse"), ("post-tool", "PostToolUse")] {
        let calls = [
            first.tool_fields("Bash", READ_ONLY),
            first.tool_fields("apply_patch", &Session::patch_text(&source_file(1))),
        ];
        let peak = calls
            .map(|call| memory(&first.hook(hook), &first.payload(event, call)))
            .into_iter()
            .fold(0.0, f64::max);
        report.figure(
            &format!("{hook}, peak memory"),
            peak,
            "MiB",
            Some(0.0..=5.0),
        );
    }
    report.heading("With 8 live sessions and 500 uncommitted files");
    CASES.iter().for_each(|(case, baseline, target)| {
        report.compare(
            &samples,
            &format!("{case} (busy)"),
            &format!("{baseline} (busy)"),
            *target,
        )
    });
    report.heading("With 1,000 past sessions and a million events");
    for (case, _, target) in CASES.iter().filter(|(case, ..)| *case != "git status") {
        report.compare(
            &samples,
            &format!("{case} (history)"),
            case,
            target.and(times(1.2)),
        );
    }
    report.figure("rebuilding the state from the journal", rebuild, "ms", None);
    let file = source_file(1);
    for args in [
        &["status"][..],
        &["context"],
        &["log"],
        &["history", &file],
        &["history", "no-such-file"],
    ] {
        report.figure(
            &format!("hookledger {}", args.join(" ")),
            old.cli(args).min(old.cli(args)),
            "ms",
            None,
        );
    }
}
