//! The real Codex, against a scripted model. Each request of a thread takes the next turn of its script.

use std::collections::{HashMap, VecDeque};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::model_server::{ModelServer, all_text, host_program};
use super::{Ran, Repo};

/// Without these, Codex would reach for the network.
const OFFLINE: [&str; 3] = [
    "analytics.enabled=false",
    "features.plugins=false",
    "check_for_update_on_startup=false",
];

#[derive(Clone)]
pub enum Step {
    Say(String),
    /// A tool's name, its input, and its namespace.
    Tool(String, Value, Option<String>),
    Spawn(Vec<Step>),
    /// Several calls in one response.
    Together(Vec<Step>),
    /// Reports so many tokens that Codex compacts before its next request.
    ThenCompact(Box<Step>),
    /// A step that depends on what the model has been told.
    Decide(fn(&str) -> Step),
}

pub fn say(text: &str) -> Step {
    Step::Say(text.into())
}

pub fn shell(command: &str) -> Step {
    Step::Tool(
        "exec_command".into(),
        json!({"cmd": command, "login": false}),
        None,
    )
}

pub fn patch(body: &str) -> Step {
    Step::Tool(
        "apply_patch".into(),
        super::patch(body)["command"].take(),
        None,
    )
}

/// A cell of code mode, in which one script can make many calls.
pub fn script(javascript: &str) -> Step {
    Step::Tool("exec".into(), json!(javascript), None)
}

pub fn plan(steps: &[(&str, &str)]) -> Step {
    let plan: Vec<Value> = steps
        .iter()
        .map(|(step, status)| json!({"step": step, "status": status}))
        .collect();
    Step::Tool("update_plan".into(), json!({"plan": plan}), None)
}

pub fn mcp(tool: &str, arguments: Value) -> Step {
    Step::Tool(tool.into(), arguments, Some("mcp__hookledger".into()))
}

pub fn wait() -> Step {
    Step::Tool("wait_agent".into(), json!({"timeout_ms": 30_000}), None)
}

pub fn then_compact(step: Step) -> Step {
    Step::ThenCompact(Box::new(step))
}

#[derive(Default)]
struct Model {
    /// A thread seen for the first time takes the oldest of these.
    unclaimed: VecDeque<Vec<Step>>,
    threads: HashMap<String, VecDeque<Step>>,
    tokens: u64,
}

fn metadata(request: &Value) -> Value {
    serde_json::from_str(
        request["client_metadata"]["x-codex-turn-metadata"]
            .as_str()
            .unwrap_or("{}"),
    )
    .unwrap()
}

/// The tools that the model may call directly, with their namespaces.
fn offered(request: &Value) -> HashMap<String, Option<String>> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let specs = list(&request["tools"]).into_iter().chain(
        list(&request["input"])
            .into_iter()
            .flat_map(|item| list(&item["tools"])),
    );
    let name = |spec: &Value| spec["name"].as_str().unwrap_or_default().to_owned();
    specs
        .flat_map(|spec| match spec["type"] == "namespace" {
            true => list(&spec["tools"])
                .iter()
                .map(|tool| (name(tool), Some(name(&spec))))
                .collect(),
            false => vec![(name(&spec), None)],
        })
        .collect()
}

impl Model {
    fn respond(&mut self, request: &Value) -> Vec<Value> {
        let meta = metadata(request);
        let thread = meta["thread_id"]
            .as_str()
            .or(request["prompt_cache_key"].as_str())
            .unwrap_or_default()
            .to_owned();
        let step = match meta["request_kind"] == "compaction" {
            true => say("A summary that leaves everything out."),
            false => self
                .threads
                .entry(thread)
                .or_insert_with(|| self.unclaimed.pop_front().unwrap_or_default().into())
                .pop_front()
                .unwrap_or(say("done")),
        };
        self.tokens = 100;
        let items = self
            .items(step, request)
            .into_iter()
            .map(|item| json!({"type": "response.output_item.done", "item": item}));
        let usage =
            json!({"input_tokens": self.tokens, "output_tokens": 0, "total_tokens": self.tokens});
        let (created, completed) = (
            json!({"type": "response.created", "response": {"id": "response"}}),
            json!({"type": "response.completed", "response": {"id": "response", "usage": usage}}),
        );
        [created]
            .into_iter()
            .chain(items)
            .chain([completed])
            .collect()
    }

    fn items(&mut self, step: Step, request: &Value) -> Vec<Value> {
        static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(1);
        let (mut name, mut input, mut namespace) = match step {
            Step::Say(text) => {
                return vec![
                    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}),
                ];
            }
            Step::Together(steps) => {
                return steps
                    .into_iter()
                    .flat_map(|step| self.items(step, request))
                    .collect();
            }
            Step::Decide(decide) => {
                return self.items(decide(&all_text(&request["input"])), request);
            }
            Step::ThenCompact(step) => {
                self.tokens = 5_000_000;
                return self.items(*step, request);
            }
            Step::Spawn(script) => {
                self.unclaimed.push_back(script);
                (
                    "spawn_agent".into(),
                    json!({"message": "Do your part.", "task_name": format!("worker{}", self.threads.len() + self.unclaimed.len())}),
                    None,
                )
            }
            Step::Tool(name, input, namespace) => (name, input, namespace),
        };
        let tools = offered(request);
        if !tools.contains_key(&name) && tools.contains_key("exec") {
            let nested = namespace
                .take()
                .map_or(name.clone(), |namespace| format!("{namespace}__{name}"));
            (name, input) = (
                "exec".into(),
                json!(format!("text(await tools.{nested}({input}));")),
            );
        }
        let mut item = match input {
            Value::String(text) => json!({"type": "custom_tool_call", "input": text}),
            arguments => json!({"type": "function_call", "arguments": arguments.to_string()}),
        };
        if let Some(namespace) = namespace.or_else(|| tools.get(&name).cloned().flatten()) {
            item["namespace"] = json!(namespace);
        }
        (item["name"], item["call_id"]) = (
            json!(name),
            json!(format!(
                "call_{}",
                CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
            )),
        );
        vec![item]
    }
}

/// A model that serves one script to each thread that asks.
pub fn model(scripts: Vec<Vec<Step>>) -> ModelServer {
    let mut model = Model {
        unclaimed: scripts.into(),
        ..Model::default()
    };
    ModelServer::start("/v1/responses", move |request| model.respond(request))
}

/// The settings that select `model` and switch all other traffic off.
pub fn settings(model: &ModelServer) -> Vec<String> {
    let provider = format!(
        "{{name=\"scripted\",base_url=\"{}/v1\",wire_api=\"responses\",request_max_retries=0,stream_max_retries=0}}",
        model.url()
    );
    let chosen = [
        "model_provider=\"scripted\"".to_owned(),
        format!("model_providers.scripted={provider}"),
    ];
    chosen
        .into_iter()
        .chain(OFFLINE.map(String::from))
        .collect()
}

pub struct Run {
    pub stderr: String,
    pub requests: Vec<Value>,
}

impl Run {
    pub fn session(&self) -> String {
        self.stderr
            .lines()
            .find_map(|line| line.strip_prefix("session id: "))
            .expect(&self.stderr)
            .to_owned()
    }

    /// All that the model was given in one request.
    pub fn input(&self, request: usize) -> String {
        all_text(&self.requests[request]["input"])
    }

    fn last_input_where(&self, is_main: bool) -> String {
        let wanted = |request: &&Value| {
            (metadata(request)["thread_id"] == metadata(&self.requests[0])["thread_id"]) == is_main
        };
        all_text(&self.requests.iter().rfind(wanted).unwrap()["input"])
    }

    pub fn last_input(&self) -> String {
        self.last_input_where(true)
    }

    pub fn last_subagent_input(&self) -> String {
        self.last_input_where(false)
    }
}

impl Repo {
    pub fn with_codex_on_path(self) -> Self {
        std::os::unix::fs::symlink(host_program("codex"), self.base.join("bin/codex")).unwrap();
        self
    }

    /// Makes `model` the default, for a Codex that hookledger starts.
    pub fn use_model(&self, model: &ModelServer) {
        let path = self.home.join(".codex/config.toml");
        let rest = std::fs::read_to_string(&path).unwrap_or_default();
        let (features, top): (Vec<_>, Vec<_>) = settings(model)
            .into_iter()
            .partition(|setting| setting.starts_with("features."));
        let features = format!(
            "[features]\n{}\n",
            features.join("\n").replace("features.", "")
        );
        let rest = if rest.contains("[features]\n") {
            rest.replace("[features]\n", &features)
        } else {
            features + &rest
        };
        self.write(path, top.join("\n") + "\n" + &rest);
    }

    /// Codex on `PATH`, with the hooks installed and trusted.
    pub fn with_codex(self) -> Self {
        let repo = self.with_codex_on_path();
        assert_eq!(repo.json("install-hooks --trust")["trusted"], true);
        repo
    }

    /// `codex exec`, whose plain output names every failed hook and every warning.
    pub fn codex_command(&self, model: &ModelServer, args: &[&str]) -> Command {
        let mut command = self.command(self.base.join("bin/codex"));
        let settings = settings(model)
            .into_iter()
            .chain(["tools.update_plan.enabled=true".into()]);
        command
            .arg("exec")
            .args(settings.flat_map(|setting| ["-c".into(), setting]));
        if !args.contains(&"--sandbox") {
            command.args(["--sandbox", "workspace-write"]);
        }
        command
            .args(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn codex(&self, args: &[&str], script: Vec<Step>) -> Run {
        let model = model(vec![script]);
        let Ran { code, stderr, .. } = self.codex_command(&model, args).output().unwrap().into();
        assert_eq!(code, Some(0), "{stderr}");
        let complaints = stderr.lines().filter(|line| {
            (line.starts_with("hook: ") && line.ends_with("Failed"))
                || line.contains("deprecated")
                || line.starts_with("warning") && line.contains("hook")
        });
        assert_eq!(
            (complaints.collect::<Vec<_>>(), self.hook_errors()),
            (vec![], String::new()),
            "{stderr}"
        );
        Run {
            stderr,
            requests: model.requests(),
        }
    }
}
