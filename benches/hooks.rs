//! Each hook beside `cat` and beside the last release: in a new project, a busy one, and one with
//! a long history.

use std::fs;

use serde_json::json;

use crate::measure::{Samples, memory, time};
use crate::report::{Limit, Report, Target, times};
use crate::session::{READ_ONLY, Session};
use crate::world::{Build, World, peer, source_file};

const ROUNDS: usize = 600;
const FILES: usize = 1_000;
const HISTORY_EVENTS: usize = 1_000_000;
const SEGMENT_BYTES: usize = 8 << 20;
/// No hook may be more than this much slower than it was in the last release.
const AGAINST_RELEASE: Option<Target> = times(1.05);
/// As long as one `git status`, and a little more.
pub const ONE_STATUS: Option<Target> = Some(Target {
    factor: 1.0,
    slack: 3.0,
});

pub struct Case {
    pub name: &'static str,
    pub baseline: &'static str,
    pub target: Option<Target>,
}

const fn case(name: &'static str, baseline: &'static str, target: Option<Target>) -> Case {
    Case {
        name,
        baseline,
        target,
    }
}

pub const TOOL_CASES: [Case; 4] = [
    case("pre-tool, read-only", "cat", times(1.5)),
    case("post-tool, read-only", "cat", times(1.5)),
    case("pre-tool, patch", "cat", times(2.5)),
    case("post-tool, patch", "cat", times(2.5)),
];
const OTHER_CASES: [Case; 7] = [
    case("prompt", "cat", None),
    case("pre-compact", "cat", None),
    case("session-start, compact", "cat", None),
    case("pre-tool, command", "git status", None),
    case("post-tool, command", "git status", None),
    case("session-start", "git status", ONE_STATUS),
    case("stop", "git status", ONE_STATUS),
];

fn cases() -> impl Iterator<Item = &'static Case> {
    TOOL_CASES.iter().chain(&OTHER_CASES)
}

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
        world.sh("git commit -qam work");
    });
    session.end();

    let journal = world.ledger_dir().join("journal");
    let template = fs::read_to_string(journal.join("000001.jsonl")).unwrap();
    let copies = HISTORY_EVENTS.div_ceil(template.lines().count()).max(1_000);
    let copy = |number: usize| template.replace(&session.id, &format!("past-{number:031}"));
    let sessions: Vec<String> = (0..copies).map(copy).collect();

    let sessions_per_segment = SEGMENT_BYTES / template.len() + 1;
    for (index, segment) in sessions.chunks(sessions_per_segment).enumerate() {
        let path = journal.join(format!("{:06}.jsonl", index + 1));
        fs::write(path, segment.concat()).unwrap();
    }
    delete_state(world);
}

fn delete_state(world: &World) {
    world.sh(&format!(
        "rm -r {}/state-* && sync",
        world.ledger_dir().display()
    ));
}

/// Runs each tool hook once, and in every third round the others too.
pub fn round(session: &Session<'_>, number: usize, label: &str, samples: &mut Samples) {
    let world = session.world;
    let mut add = |case: &str, time: f64| samples.add(format!("{case}{label}"), time);
    let payload = session.payload("PreToolUse", session.tool_fields("Bash", READ_ONLY));
    add("cat", time(&mut world.command("cat"), &payload));

    let read = session.shell(READ_ONLY, || {});
    add("pre-tool, read-only", read.before);
    add("post-tool, read-only", read.after);

    let patch = session.patch(&source_file(number % 20));
    add("pre-tool, patch", patch.before);
    add("post-tool, patch", patch.after);
    if !number.is_multiple_of(3) {
        return;
    }

    add("git status", world.git_status());
    let newcomer = world.session();
    add("session-start", newcomer.start());
    newcomer.end();

    let build = session.shell("./scripts/build", || {});
    add("pre-tool, command", build.before);
    add("post-tool, command", build.after);
    add("stop", session.stop());

    let prompt = format!("Now handle the timeout in step {number} as well, and add a test for it");
    add("prompt", session.prompt(&prompt));
    let compaction = session.compact();
    add("pre-compact", compaction.before);
    add("session-start, compact", compaction.after);
}

/// The long history is written by the last release, which also builds its state. So the first
/// hook of this build meets what a user's does after an upgrade.
fn upgrade_with_history(report: &mut Report) -> World {
    const FIRST_HOOK: Limit = Limit::AtMost(100.0);

    let mut world = World::built_by(Build::Released, FILES);
    add_history(&world);
    report.heading("With 1,000 past sessions and a million events");
    let rebuild = world.session().start();
    report.figure("the last release rebuilding its state", rebuild, "ms");

    world.build = Build::Current;
    let first = world.session().start();
    report.limited("the first hook after the upgrade", first, "ms", FIRST_HOOK);

    delete_state(&world);
    let payload = world
        .session()
        .payload("UserPromptSubmit", json!({"prompt": "go"}));
    let first = time(&mut world.session().hook("prompt"), &payload);
    report.limited("the first hook without a state", first, "ms", FIRST_HOOK);

    // A claim waits for the rebuild that this hook has started.
    let claim = world.cli(&["claim", "docs"]);
    report.figure("the rebuild in the background", claim, "ms");
    world.cli(&["release"]);

    delete_state(&world);
    let mut rebuild = world.session().hook("prompt");
    rebuild.arg("--rebuild").arg(world.ledger_dir());
    let peak = memory(&rebuild, "");
    report.limited("the rebuild, peak memory", peak, "MiB", Limit::AtMost(95.0));
    world.sh("sync");
    world
}

pub fn run(report: &mut Report) {
    let busy_world = |build| {
        let world = World::built_by(build, FILES);
        world.make_busy(500);
        world
    };
    let new = World::new(FILES);
    let released = World::built_by(Build::Released, FILES);
    let busy = busy_world(Build::Current);
    let busy_released = busy_world(Build::Released);
    let history = upgrade_with_history(report);

    let mut sessions = [
        ("", new.session()),
        (" (released)", released.session()),
        (" (busy)", busy.session()),
        (" (busy) (released)", busy_released.session()),
        (" (history)", history.session()),
    ];
    for (_, session) in &sessions {
        session.start();
    }

    let mut samples = Samples::default();
    let plain = new.session();
    for number in 0..ROUNDS {
        // The order turns, so that no project always runs on the caches that another has warmed.
        sessions.rotate_left(1);
        for (label, session) in &sessions {
            round(session, number, label, &mut samples);
        }
        if number.is_multiple_of(30) {
            let payload = plain.payload("PreToolUse", plain.tool_fields("Bash", READ_ONLY));
            let mut command = plain.world.command(peer("cc-safety-net"));
            command.args(["hook", "--codex"]);
            samples.add("cc-safety-net", time(&mut command, &payload));
        }
    }

    report_history(report, &samples, &history);
    report.heading("A new project of 1,000 files");
    report.compare(&samples, "cc-safety-net", "cat", None);
    report_cases(report, &samples, "");
    report_memory(report, &plain);
    report.heading("With 8 live sessions and 500 uncommitted files");
    report_cases(report, &samples, " (busy)");

    report.heading("Beside the last release");
    for label in ["", " (busy)"] {
        for case in cases() {
            let name = format!("{}{label}", case.name);
            let baseline = format!("{name} (released)");
            report.compare(&samples, &name, &baseline, AGAINST_RELEASE);
        }
    }
}

fn report_cases(report: &mut Report, samples: &Samples, label: &str) {
    let labelled = |case: &str| format!("{case}{label}");
    for baseline in ["cat", "git status"] {
        report.compare(samples, &labelled(baseline), &labelled("cat"), None);
    }
    for case in cases() {
        let baseline = labelled(case.baseline);
        report.compare(samples, &labelled(case.name), &baseline, case.target);
    }
}

fn report_memory(report: &mut Report, session: &Session<'_>) {
    for (hook, event) in [("pre-tool", "PreToolUse"), ("post-tool", "PostToolUse")] {
        let calls = [
            session.tool_fields("Bash", READ_ONLY),
            session.tool_fields("apply_patch", &Session::patch_text(&source_file(1))),
        ];
        let peaks = calls.map(|call| memory(&session.hook(hook), &session.payload(event, call)));
        let peak = peaks.into_iter().fold(0.0, f64::max);
        let what = format!("{hook}, peak memory");
        report.limited(&what, peak, "MiB", Limit::AtMost(5.0));
    }
}

fn report_history(report: &mut Report, samples: &Samples, world: &World) {
    for case in cases() {
        let target = if case.target.is_some() {
            times(1.2)
        } else {
            None
        };
        let with_history = format!("{} (history)", case.name);
        report.compare(samples, &with_history, case.name, target);
    }

    let file = source_file(1);
    for args in [
        &["status"][..],
        &["context"],
        &["log"],
        &["history", &file],
        &["history", "no-such-file"],
    ] {
        let best = world.cli(args).min(world.cli(args));
        report.figure(&format!("hookledger {}", args.join(" ")), best, "ms");
    }
}
