//! A scripted model that speaks Codex's Responses API. Each request of a thread takes the next
//! step of that thread's script.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::model_server::{ModelServer, all_text};

const USUAL_TOKENS: u64 = 100;
const TOKENS_THAT_FORCE_COMPACTION: u64 = 5_000_000;

#[derive(Clone)]
pub enum Step {
    Say(String),
    Tool(ToolCall),
    /// Starts a subagent that follows these steps.
    Spawn(Vec<Step>),
    /// Several calls in one response.
    Together(Vec<Step>),
    /// Reports so many tokens that Codex compacts before its next request.
    ThenCompact(Box<Step>),
    /// A step that depends on what the model has been told.
    Decide(fn(&str) -> Step),
}

#[derive(Clone)]
pub struct ToolCall {
    pub name: String,
    pub input: Value,
    pub namespace: Option<String>,
}

impl ToolCall {
    pub fn new(name: &str, input: Value) -> Self {
        Self {
            name: name.into(),
            input,
            namespace: None,
        }
    }

    /// The same call, made from a script in code mode.
    fn through_exec(self) -> Self {
        let function = match self.namespace {
            Some(namespace) => format!("{namespace}__{}", self.name),
            None => self.name,
        };
        let javascript = format!("text(await tools.{function}({}));", self.input);
        Self::new("exec", json!(javascript))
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

/// What Codex says about the thread and the purpose of a request.
pub fn metadata(request: &Value) -> Value {
    let text = request["client_metadata"]["x-codex-turn-metadata"].as_str();
    serde_json::from_str(text.unwrap_or("{}")).unwrap()
}

#[derive(Default)]
struct Model {
    /// A thread seen for the first time takes the oldest of these scripts.
    unclaimed: VecDeque<Vec<Step>>,
    /// The steps that each thread has left.
    threads: HashMap<String, VecDeque<Step>>,
    /// The usage that the current response reports.
    tokens: u64,
}

impl Model {
    fn respond(&mut self, request: &Value) -> Vec<Value> {
        self.tokens = USUAL_TOKENS;
        let step = self.next_step(request);

        let mut events = vec![json!({"type": "response.created", "response": {"id": "response"}})];
        for item in self.output_items(step, request) {
            events.push(json!({"type": "response.output_item.done", "item": item}));
        }

        let usage =
            json!({"input_tokens": self.tokens, "output_tokens": 0, "total_tokens": self.tokens});
        events.push(json!({
            "type": "response.completed",
            "response": {"id": "response", "usage": usage},
        }));
        events
    }

    fn next_step(&mut self, request: &Value) -> Step {
        let metadata = metadata(request);
        if metadata["request_kind"] == "compaction" {
            return Step::Say("A summary that leaves everything out.".into());
        }

        let thread = metadata["thread_id"]
            .as_str()
            .or(request["prompt_cache_key"].as_str())
            .unwrap_or_default();
        let script = self
            .threads
            .entry(thread.to_owned())
            .or_insert_with(|| self.unclaimed.pop_front().unwrap_or_default().into());
        script.pop_front().unwrap_or(Step::Say("done".into()))
    }

    fn output_items(&mut self, step: Step, request: &Value) -> Vec<Value> {
        match step {
            Step::Say(text) => vec![json!({
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": text}],
            })],
            Step::Tool(call) => vec![call_item(call, request)],
            Step::Spawn(script) => {
                self.unclaimed.push_back(script);
                let task_name = format!("worker{}", self.threads.len() + self.unclaimed.len());
                let input = json!({"message": "Do your part.", "task_name": task_name});
                vec![call_item(ToolCall::new("spawn_agent", input), request)]
            }
            Step::Together(steps) => steps
                .into_iter()
                .flat_map(|step| self.output_items(step, request))
                .collect(),
            Step::ThenCompact(step) => {
                self.tokens = TOKENS_THAT_FORCE_COMPACTION;
                self.output_items(*step, request)
            }
            Step::Decide(decide) => {
                let step = decide(&all_text(&request["input"]));
                self.output_items(step, request)
            }
        }
    }
}

fn call_item(mut call: ToolCall, request: &Value) -> Value {
    static NEXT_ID: AtomicU32 = AtomicU32::new(1);

    // In code mode most tools can be reached only from a script.
    let offered = offered_tools(request);
    if !offered.contains_key(&call.name) && offered.contains_key("exec") {
        call = call.through_exec();
    }

    let mut item = match call.input {
        Value::String(text) => json!({"type": "custom_tool_call", "input": text}),
        arguments => json!({"type": "function_call", "arguments": arguments.to_string()}),
    };
    let offered_namespace = offered.get(&call.name).cloned().flatten();
    if let Some(namespace) = call.namespace.or(offered_namespace) {
        item["namespace"] = json!(namespace);
    }
    item["name"] = json!(call.name);
    item["call_id"] = json!(format!("call_{}", NEXT_ID.fetch_add(1, Ordering::Relaxed)));
    item
}

/// The tools that the model may call directly, each with its namespace if it has one.
fn offered_tools(request: &Value) -> HashMap<String, Option<String>> {
    let mut specs = elements(&request["tools"]).to_vec();
    for item in elements(&request["input"]) {
        specs.extend_from_slice(elements(&item["tools"]));
    }

    let name_of = |spec: &Value| spec["name"].as_str().unwrap_or_default().to_owned();
    let mut offered = HashMap::new();
    for spec in &specs {
        if spec["type"] == "namespace" {
            for tool in elements(&spec["tools"]) {
                offered.insert(name_of(tool), Some(name_of(spec)));
            }
        } else {
            offered.insert(name_of(spec), None);
        }
    }
    offered
}

/// The elements of a list that a request may leave out.
fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
