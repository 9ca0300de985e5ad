//! `consult` against a stub Codex, and `sync`.

use crate::measure::{Samples, time};
use crate::report::{Limit, Report, Target};
use crate::world::{World, program};

const STUB_CODEX: &str = "#!/bin/sh\n[ \"$(cat)\" = slow ] && sleep 1\necho answer\n";
const CONSULT_TARGET: Option<Target> = Some(Target {
    factor: 1.0,
    slack: 10.0,
});

/// Writes 115 of Claude Code's commands and agents, for `sync` to translate.
fn add_commands_and_agents(world: &World) {
    let front_matter = "---\ndescription: \"Does: a job\"\nmodel: opus\ntools: [Read, Grep]\n---\n";
    let text = front_matter.to_owned() + &"A line of instructions.\n".repeat(200);
    for number in 0..80 {
        world.write(format!(".claude/commands/c{number}.md"), &text);
    }
    for number in 0..35 {
        world.write(format!(".claude/agents/a{number}.md"), &text);
    }
}

/// Times `consult`, with the stub first on `PATH`.
fn consult(world: &World, args: &[&str]) -> f64 {
    let search_path = format!("{}/bin:/usr/bin:/bin", world.root.display());
    let mut hookledger = world.command(program("hookledger"));
    hookledger
        .env("PATH", search_path)
        .arg("consult")
        .args(args);
    time(&mut hookledger, "")
}

pub fn run(report: &mut Report) {
    report.heading("consult and sync");
    let world = World::new(16);
    world.write("bin/codex", STUB_CODEX);
    world.write("batch", &"slow\n".repeat(8));
    world.sh("chmod +x bin/codex");
    add_commands_and_agents(&world);
    world.cli(&["sync"]);

    let mut samples = Samples::default();
    for _ in 0..100 {
        let mut stub = world.command(world.root.join("bin/codex"));
        samples.add("stub", time(&mut stub, "question"));
        samples.add("consult", consult(&world, &["question"]));
        samples.add("sync", world.cli(&["sync", "--check"]));
    }

    report.compare(&samples, "consult", "stub", CONSULT_TARGET);
    let batch = consult(&world, &["--batch", "batch"]);
    report.limited("eight one-second jobs", batch, "ms", Limit::AtMost(1_200.0));
    let sync = samples.median("sync");
    report.limited("sync --check, 115 files", sync, "ms", Limit::AtMost(30.0));
}
