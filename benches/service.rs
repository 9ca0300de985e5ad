//! `consult` against a stub Codex, and `sync`.

use crate::measure::{Report, Samples, Target, time};
use crate::world::{World, program};

pub fn run(report: &mut Report) {
    report.heading("consult and sync");
    let (world, mut samples) = (World::new(16), Samples::default());
    world.write(
        "bin/codex",
        "#!/bin/sh\n[ \"$(cat)\" = slow ] && sleep 1\necho answer\n",
    );
    world.write("batch", &"slow\n".repeat(8));
    world.sh("chmod +x bin/codex");
    let text = format!(
        "---\ndescription: \"Does: a job\"\nmodel: opus\ntools: [Read, Grep]\n---\n{}",
        "A line of instructions.\n".repeat(200)
    );
    (0..80).for_each(|number| world.write(&format!(".claude/commands/c{number}.md"), &text));
    (0..35).for_each(|number| world.write(&format!(".claude/agents/a{number}.md"), &text));
    world.cli(&["sync"]);
    let path = format!("{}/bin:/usr/bin:/bin", world.root.display());
    let consult = |args: &[&str]| {
        time(
            world
                .command(program("hookledger"))
                .env("PATH", &path)
                .arg("consult")
                .args(args),
            "",
        )
        .0
    };
    for _ in 0..100 {
        samples.add(
            "stub",
            time(&mut world.command(world.root.join("bin/codex")), "question").0,
        );
        samples.add("consult", consult(&["question"]));
        samples.add("sync", world.cli(&["sync", "--check"]));
    }
    report.compare(
        &samples,
        "consult",
        "stub",
        Some(Target {
            factor: 1.0,
            slack: 10.0,
        }),
    );
    report.figure(
        "eight one-second jobs",
        consult(&["--batch", "batch"]),
        "ms",
        Some(0.0..=1_200.0),
    );
    report.figure(
        "sync --check, 115 files",
        samples.median("sync"),
        "ms",
        Some(0.0..=30.0),
    );
}
