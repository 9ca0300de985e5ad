//! Notes, the MCP server, declared checks and paths, and the commands that read the ledger.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::history::Writer;
use crate::hooks;
use crate::measure::{Report, Samples, Target, memory, time, times};
use crate::world::{World, program, source_file};

fn request(method: &str, params: Value) -> String {
    format!(
        "{}\n",
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    )
}

fn greeting() -> String {
    request(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}),
    )
}

/// Starts a server, and times its greeting and each call.
fn serve(
    world: &World,
    calls: impl IntoIterator<Item = (&'static str, Value)>,
    samples: &mut Samples,
) {
    let mut began = Instant::now();
    let mut server = world
        .command(program("hookledger"))
        .arg("mcp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut answers) = (
        server.stdin.take().unwrap(),
        BufReader::new(server.stdout.take().unwrap()).lines(),
    );
    let calls = calls.into_iter().map(|(name, arguments)| {
        (
            name,
            request("tools/call", json!({"name": name, "arguments": arguments})),
        )
    });
    for (name, line) in [("initialize", greeting())].into_iter().chain(calls) {
        input.write_all(line.as_bytes()).unwrap();
        let answer = answers.next().unwrap().unwrap();
        samples.add(format!("mcp {name}"), began.elapsed().as_secs_f64() * 1e3);
        assert!(
            answer.contains("\"result\"") && !answer.contains("\"isError\":true"),
            "{answer}"
        );
        began = Instant::now();
    }
    drop(input);
    server.wait().unwrap();
}

fn with_notes(report: &mut Report) {
    report.heading("10,000 notes, 8 sessions and 200 uncommitted files");
    let (world, mut writer, mut samples) = (World::new(1_000), Writer::new(), Samples::default());
    world.make_busy(200);
    serve(
        &world,
        (0..10_000).map(|_| ("note", json!({"text": writer.text(150)}))),
        &mut samples,
    );
    let (session, file) = (world.session(), source_file(1));
    session.start();
    let commands = [
        &["status"][..],
        &["context"],
        &["log"],
        &["history", &file],
        &["note", "list"],
        &["task", "list"],
    ];
    for _ in 0..60 {
        samples.add("cat", time(&mut world.command("cat"), "{}").0);
        samples.add("prompt", session.prompt(&writer.text(200)));
        let area = json!({"paths": ["docs/"]});
        serve(
            &world,
            [
                ("status", json!({})),
                ("recall", json!({"query": writer.text(30)})),
                ("claim", area.clone()),
                ("release", area),
            ],
            &mut samples,
        );
        commands
            .iter()
            .for_each(|args| samples.add(args[0], world.cli(args)));
    }
    report.compare(&samples, "prompt", "cat", times(5.0));
    report.figure(
        "mcp initialize",
        samples.median("mcp initialize"),
        "ms",
        Some(0.0..=10.0),
    );
    report.figure(
        "mcp, peak memory",
        memory(world.command(program("hookledger")).arg("mcp"), &greeting()),
        "MiB",
        Some(0.0..=15.0),
    );
    let cases = [
        "mcp status",
        "mcp recall",
        "mcp claim",
        "mcp release",
        "mcp note",
    ]
    .into_iter()
    .chain(commands.map(|args| args[0]));
    cases.for_each(|case| report.compare(&samples, case, "cat", None));
}

fn with_settings(report: &mut Report) {
    report.heading("50 path entries and 20 checks");
    let (world, mut samples) = (World::new(1_000), Samples::default());
    let paths = (0..50)
        .map(|number| format!("[[path]]\nmatch = ['vendor{number}/**', '*.lock{number}']\n"));
    let checks = (0..20).map(|number| {
        format!("[[check]]\nname = 'c{number}'\nrun = 'make check{number}'\npaths = ['src/m{number}/**']\n")
    });
    world.write(".hookledger.toml", &paths.chain(checks).collect::<String>());
    world.sh("git add . && git commit -qm settings");
    let session = world.session();
    session.start();
    (0..200).for_each(|number| hooks::round(&session, number, "", &mut samples));
    for case in &hooks::TOOL_CASES {
        report.compare(&samples, case.name, case.baseline, case.target);
    }
    for number in 0..60 {
        session.prompt("Go on");
        session.patch(&source_file(number % 20));
        samples.add("stop after an edit", session.stop());
        samples.add("git status", world.git_status());
    }
    report.compare(
        &samples,
        "stop after an edit",
        "git status",
        Some(Target {
            factor: 1.0,
            slack: 3.0,
        }),
    );
}

pub fn run(report: &mut Report) {
    with_notes(report);
    with_settings(report);
}
