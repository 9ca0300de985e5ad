//! Notes, the MCP server, declared checks and paths, and the commands that read the ledger.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::history::Writer;
use crate::hooks;
use crate::measure::{Samples, memory, milliseconds_since, time};
use crate::report::{Limit, Report, times};
use crate::world::{World, program, source_file};

/// A request to the MCP server.
struct Request {
    /// Its time is sampled as `mcp NAME`.
    name: &'static str,
    line: String,
}

impl Request {
    fn new(name: &'static str, method: &str, params: Value) -> Self {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let line = format!("{message}\n");
        Self { name, line }
    }

    fn greeting() -> Self {
        let params = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "1"},
        });
        Self::new("initialize", "initialize", params)
    }
}

struct ToolCall {
    tool: &'static str,
    arguments: Value,
}

fn call(tool: &'static str, arguments: Value) -> ToolCall {
    ToolCall { tool, arguments }
}

impl From<ToolCall> for Request {
    fn from(call: ToolCall) -> Self {
        let params = json!({"name": call.tool, "arguments": call.arguments});
        Self::new(call.tool, "tools/call", params)
    }
}

/// Starts a server, and times its greeting and each call. The greeting's time includes the start.
fn serve(world: &World, calls: impl IntoIterator<Item = ToolCall>, samples: &mut Samples) {
    let mut began = Instant::now();
    let mut server = world
        .command(program("hookledger"))
        .arg("mcp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut answers = BufReader::new(server.stdout.take().unwrap()).lines();

    let calls = calls.into_iter().map(Request::from);
    for Request { name, line } in std::iter::once(Request::greeting()).chain(calls) {
        input.write_all(line.as_bytes()).unwrap();
        let answer = answers.next().unwrap().unwrap();
        samples.add(format!("mcp {name}"), milliseconds_since(began));

        let succeeded = answer.contains("\"result\"") && !answer.contains("\"isError\":true");
        assert!(succeeded, "{answer}");
        began = Instant::now();
    }

    drop(input);
    server.wait().unwrap();
}

fn with_notes(report: &mut Report) {
    report.heading("10,000 notes, 8 sessions and 200 uncommitted files");
    let world = World::new(1_000);
    let mut writer = Writer::new();
    let mut samples = Samples::default();
    world.make_busy(200);

    let notes = (0..10_000).map(|_| call("note", json!({"text": writer.text(150)})));
    serve(&world, notes, &mut samples);

    let session = world.session();
    session.start();
    let file = source_file(1);
    let commands = [
        &["status"][..],
        &["context"],
        &["log"],
        &["history", &file],
        &["note", "list"],
        &["task", "list"],
    ];
    for _ in 0..60 {
        samples.add("cat", time(&mut world.command("cat"), "{}"));
        samples.add("prompt", session.prompt(&writer.text(200)));

        let calls = [
            call("status", json!({})),
            call("recall", json!({"query": writer.text(30)})),
            call("claim", json!({"paths": ["docs/"]})),
            call("release", json!({"paths": ["docs/"]})),
        ];
        serve(&world, calls, &mut samples);

        for args in commands {
            samples.add(args[0], world.cli(args));
        }
    }

    report.compare(&samples, "prompt", "cat", times(5.0));
    let initialize = samples.median("mcp initialize");
    report.limited("mcp initialize", initialize, "ms", Limit::AtMost(10.0));

    let mut server = world.command(program("hookledger"));
    let peak = memory(server.arg("mcp"), &Request::greeting().line);
    report.limited("mcp, peak memory", peak, "MiB", Limit::AtMost(15.0));

    for tool in ["status", "recall", "claim", "release", "note"] {
        report.compare(&samples, &format!("mcp {tool}"), "cat", None);
    }
    for args in commands {
        report.compare(&samples, args[0], "cat", None);
    }
}

fn large_settings() -> String {
    let mut text = String::new();
    for number in 0..50 {
        text += &format!("[[path]]\nmatch = ['vendor{number}/**', '*.lock{number}']\n");
    }
    for number in 0..20 {
        text += &format!("[[check]]\nname = 'c{number}'\n");
        text += &format!("run = 'make check{number}'\npaths = ['src/m{number}/**']\n");
    }
    text
}

fn with_settings(report: &mut Report) {
    report.heading("50 path entries and 20 checks");
    let world = World::new(1_000);
    world.write(".hookledger.toml", &large_settings());
    world.sh("git add . && git commit -qm settings");
    let session = world.session();
    session.start();

    let mut samples = Samples::default();
    for number in 0..200 {
        hooks::round(&session, number, "", &mut samples);
    }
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
        hooks::ONE_STATUS,
    );
}

pub fn run(report: &mut Report) {
    with_notes(report);
    with_settings(report);
}
