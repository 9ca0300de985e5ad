//! The hooks around a command that may write, beside `git status`.

use std::fs::File;
use std::time::SystemTime;

use crate::measure::{Samples, time};
use crate::report::{Report, Target};
use crate::session::Session;
use crate::world::{World, source_file};

const TARGET: Option<Target> = Some(Target {
    factor: 1.2,
    slack: 2.0,
});
const TOUCHED_FILES: usize = 10_000;

/// Every other command changes a file, as builds and formatters do.
fn compare(
    report: &mut Report,
    session: &Session<'_>,
    rounds: usize,
    git_status: impl Fn() -> f64,
) {
    let mut samples = Samples::default();
    for round in 0..rounds {
        samples.add("git status", git_status());

        let test = session.shell("cargo test", || {});
        samples.add("pre-tool, after a change", test.before);
        samples.add("post-tool, nothing changed", test.after);

        let codegen = session.shell("./scripts/codegen", || {
            let file = source_file(round % 20);
            session.world.append(file, "// generated\n");
        });
        samples.add("pre-tool, nothing changed", codegen.before);
        samples.add("post-tool, one file changed", codegen.after);
    }

    report.compare(&samples, "git status", "git status", None);
    for case in [
        "pre-tool, nothing changed",
        "pre-tool, after a change",
        "post-tool, nothing changed",
        "post-tool, one file changed",
    ] {
        report.compare(&samples, case, "git status", TARGET);
    }
}

fn compare_after_touching(report: &mut Report, session: &Session<'_>, rounds: usize) {
    report.heading("After 10,000 of them were touched");
    let world = session.world;

    // Git gets an index of its own to refresh. The repository's stays stale, as it does for a hook.
    world.sh("cp .git/index .git/fresh-index");
    let git_status = || {
        let mut git = world.command("git");
        git.env("GIT_INDEX_FILE", ".git/fresh-index");
        time(git.args(["status", "--porcelain"]), "")
    };

    let touch = session.shell("./scripts/touch", || {
        for number in 0..TOUCHED_FILES {
            let file = File::open(world.root.join(source_file(number * 10))).unwrap();
            file.set_modified(SystemTime::now()).unwrap();
        }
    });
    report.figure("the first scan", touch.after, "ms");

    world.sh("sleep 1");
    compare(report, session, rounds, git_status);
}

fn run_with(report: &mut Report, files: usize, rounds: usize) {
    report.heading(&format!(
        "{files} files, 8 live sessions and 500 uncommitted files"
    ));
    let world = World::new(files);
    let session = world.session();
    report.figure("the first scan", session.start(), "ms");

    world.make_busy(500);
    compare(report, &session, rounds, || world.git_status());
    if files >= TOUCHED_FILES {
        compare_after_touching(report, &session, rounds);
    }
}

pub fn run(report: &mut Report) {
    run_with(report, 1_000, 100);
    run_with(report, 100_000, 15);
}
