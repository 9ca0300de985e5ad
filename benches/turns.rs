//! `undo`, `diff`, `stage` and `blame`, beside `git status` and `git blame`.

use crate::measure::{Samples, time};
use crate::report::{Report, Target};
use crate::session::Session;
use crate::world::{World, source_file};

const TURNS: usize = 200;
const FILES_PER_TURN: usize = 10;
/// The turns take their files from among so many, so each is changed again and again.
const WORKING_FILES: usize = 50;
const STAGE_ALL: &str = "stage, all 200 turns in 50 files";
const ROUNDS: usize = 20;
const LONG_FILE: &str = "src/long.rs";
const LONG_FILE_LINES: usize = 2_000;

const BESIDE_STATUS: Option<Target> = Some(Target {
    factor: 1.0,
    slack: 20.0,
});
const BESIDE_BLAME: Option<Target> = Some(Target {
    factor: 1.0,
    slack: 50.0,
});

fn files_of_turn(turn: usize) -> impl Iterator<Item = String> {
    (0..FILES_PER_TURN)
        .map(move |file| source_file((turn * FILES_PER_TURN + file) % WORKING_FILES * 7))
}

/// Nothing is committed, so all the work is there to be traced. A peer and a person then add
/// lines to each file of the last turn.
fn add_turns(world: &World, session: &Session<'_>) {
    for turn in 0..TURNS {
        session.prompt(&format!("step {turn} of the refactoring"));
        for file in files_of_turn(turn) {
            session.patch(&file);
        }
    }

    let peer = world.session();
    peer.start();
    peer.prompt("document the handlers");
    for file in files_of_turn(TURNS - 1) {
        peer.patch(&file);
        world.append(&file, "// by hand\n");
    }
    peer.shell("make", || {});
}

fn compare_with_status(report: &mut Report, files: usize) {
    report.heading(&format!(
        "A ten-file turn, in {files} files and a session of {TURNS} turns"
    ));
    let world = World::new(files);
    let session = world.session();
    session.start();
    add_turns(&world, &session);

    let own = ["--session", &session.id];
    let last_files: Vec<String> = files_of_turn(TURNS - 1).collect();
    let mut stage_turn = vec!["stage", "--session", &session.id];
    stage_turn.extend(last_files.iter().map(String::as_str));

    let mut samples = Samples::default();
    for _ in 0..ROUNDS {
        samples.add("git status", world.git_status());
        for command in ["diff", "undo", "redo"] {
            samples.add(command, world.cli_quietly(&[command, own[0], own[1]]));
        }
        samples.add("stage", world.cli(&stage_turn));
        world.sh("git reset -q");
        session.shell("make", || {});

        samples.add(STAGE_ALL, world.cli(&["stage", own[0], own[1]]));
        world.sh("git reset -q");
        session.shell("make", || {});
    }

    report.compare(&samples, "git status", "git status", None);
    for command in ["diff", "undo", "redo", "stage", STAGE_ALL] {
        report.compare(&samples, command, "git status", BESIDE_STATUS);
    }
}

fn compare_with_blame(report: &mut Report, files: usize) {
    report.heading(&format!(
        "A file of {LONG_FILE_LINES} lines with {TURNS} versions, in {files} files"
    ));
    let world = World::new(files);
    let mut lines: Vec<String> = (0..LONG_FILE_LINES)
        .map(|line| format!("pub fn long_{line}() -> u32 {{ {line} }}\n"))
        .collect();
    world.write(LONG_FILE, &lines.concat());
    world.sh("git add -A && git commit -qm 'Add a long file'");

    let session = world.session();
    session.start();
    for turn in 0..TURNS {
        session.prompt(&format!("change {turn}"));
        for line in [turn * 37, turn * 91 + 5] {
            lines[line % LONG_FILE_LINES] = format!("pub fn changed_{turn}_{line}() {{}}\n");
        }
        session.call("apply_patch", &Session::patch_text(LONG_FILE), || {
            world.write(LONG_FILE, &lines.concat())
        });
        if turn % 50 == 49 {
            session.shell("git commit -qam Work", || {
                drop(world.sh("git commit -qam Work"))
            });
        }
    }

    let mut samples = Samples::default();
    for _ in 0..ROUNDS {
        samples.add(
            "git blame",
            time(world.command("git").args(["blame", LONG_FILE]), ""),
        );
        samples.add("blame", world.cli(&["blame", LONG_FILE]));
        samples.add("show HEAD", world.cli(&["show", "HEAD"]));
    }
    report.compare(&samples, "git blame", "git blame", None);
    report.compare(&samples, "blame", "git blame", BESIDE_BLAME);
    report.compare(&samples, "show HEAD", "git blame", None);
}

pub fn run(report: &mut Report) {
    for files in [3_000, 30_000] {
        compare_with_status(report, files);
        compare_with_blame(report, files);
    }
}
