//! The hooks around a command that may write, beside `git status`.

use crate::measure::{Report, Samples, Target};
use crate::world::{Session, World, source_file};

const TARGET: Option<Target> = Some(Target {
    factor: 1.2,
    slack: 2.0,
});

/// Every other command changes a file, as builds and formatters do.
fn compare(
    report: &mut Report,
    session: &Session<'_>,
    rounds: usize,
    git_status: impl Fn() -> f64,
) {
    let (world, mut samples) = (session.world, Samples::default());
    for round in 0..rounds {
        samples.add("git status", git_status());
        let (pre, post) = session.shell("cargo test", || {});
        samples.add("pre-tool, after a change", pre);
        samples.add("post-tool, nothing changed", post);
        let (pre, post) = session.shell("./scripts/codegen", || {
            world.append(source_file(round % 20), "// generated\n")
        });
        samples.add("pre-tool, nothing changed", pre);
        samples.add("post-tool, one file changed", post);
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

pub fn run(report: &mut Report) {
    for (files, rounds) in [(1_000, 100), (100_000, 15)] {
        report.heading(&format!(
            "{files} files, 8 live sessions and 500 uncommitted files"
        ));
        let world = World::new(files);
        let session = world.session();
        report.figure("the first scan", session.start(), "ms", None);
        world.make_busy(500);
        compare(report, &session, rounds, || world.git_status());
        if files < 10_000 {
            continue;
        }
        report.heading("After 10,000 of them were touched");
        // Git gets a refreshed index of its own, while the repository's stays stale, as it does for a hook.
        world.sh("cp .git/index .git/fresh-index");
        let touch = || {
            (0..10_000).for_each(|number| {
                std::fs::File::open(world.root.join(source_file(number * 10)))
                    .unwrap()
                    .set_modified(std::time::SystemTime::now())
                    .unwrap()
            })
        };
        report.figure(
            "the first scan",
            session.shell("./scripts/touch", touch).1,
            "ms",
            None,
        );
        let git_status = || {
            crate::measure::time(
                world
                    .command("git")
                    .env("GIT_INDEX_FILE", ".git/fresh-index")
                    .args(["status", "--porcelain"]),
                "",
            )
            .0
        };
        world.sh("sleep 1");
        compare(report, &session, rounds, git_status);
    }
}
