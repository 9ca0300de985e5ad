//! Running the real Codex against a scripted model, and the steps that scripts are made of.

use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::agent;
pub use super::codex_model::{Step, model};
use super::codex_model::{ToolCall, metadata};
use super::model_server::{ModelServer, all_text, host_program};
use super::ran::Ran;
use super::repo::Repo;

/// Without these, Codex would reach for the network.
const OFFLINE: [&str; 3] = [
    "analytics.enabled=false",
    "features.plugins=false",
    "check_for_update_on_startup=false",
];

pub fn say(text: &str) -> Step {
    Step::Say(text.into())
}

fn tool(name: &str, input: Value) -> Step {
    Step::Tool(ToolCall::new(name, input))
}

pub fn shell(command: &str) -> Step {
    tool("exec_command", json!({"cmd": command, "login": false}))
}

/// A command that Codex waits half a minute for, before it goes back to the model.
pub fn slow_shell(command: &str) -> Step {
    let input = json!({"cmd": command, "login": false, "yield_time_ms": 30_000});
    tool("exec_command", input)
}

pub fn patch(body: &str) -> Step {
    tool("apply_patch", agent::patch(body)["command"].take())
}

/// A cell of code mode, in which one script can make many calls.
pub fn script(javascript: &str) -> Step {
    tool("exec", json!(javascript))
}

pub fn plan(steps: &[(&str, &str)]) -> Step {
    tool("update_plan", agent::plan_input(steps))
}

pub fn mcp(tool: &str, arguments: Value) -> Step {
    mcp_of("hookledger", tool, arguments)
}

pub fn mcp_of(server: &str, tool: &str, arguments: Value) -> Step {
    Step::Tool(ToolCall {
        name: tool.into(),
        input: arguments,
        namespace: Some(format!("mcp__{server}")),
    })
}

/// Waits for a subagent.
pub fn wait() -> Step {
    tool("wait_agent", json!({"timeout_ms": 30_000}))
}

pub fn then_compact(step: Step) -> Step {
    Step::ThenCompact(Box::new(step))
}

/// The settings that select `model` and switch all other traffic off.
pub fn settings(model: &ModelServer) -> Vec<String> {
    let provider = format!(
        "{{name=\"scripted\",base_url=\"{}/v1\",wire_api=\"responses\",\
         request_max_retries=0,stream_max_retries=0}}",
        model.url()
    );

    let mut settings = vec![
        "model_provider=\"scripted\"".to_owned(),
        format!("model_providers.scripted={provider}"),
    ];
    settings.extend(OFFLINE.map(String::from));
    settings
}

pub struct CodexRun {
    pub stderr: String,
    pub requests: Vec<Value>,
}

impl CodexRun {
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

    pub fn last_input(&self) -> String {
        let last = self
            .requests
            .iter()
            .rposition(|request| self.is_from_main_thread(request));
        self.input(last.unwrap())
    }

    pub fn last_subagent_input(&self) -> String {
        let last = self
            .requests
            .iter()
            .rposition(|request| !self.is_from_main_thread(request));
        self.input(last.unwrap())
    }

    fn is_from_main_thread(&self, request: &Value) -> bool {
        metadata(request)["thread_id"] == metadata(&self.requests[0])["thread_id"]
    }
}

/// Whether a line that Codex printed finds fault with a hook or a setting.
fn is_complaint(line: &str) -> bool {
    let hook_failed = line.starts_with("hook: ") && line.ends_with("Failed");
    let warns_of_hook = line.starts_with("warning") && line.contains("hook");
    hook_failed || warns_of_hook || line.contains("deprecated")
}

impl Repo {
    pub fn with_codex_on_path(self) -> Self {
        symlink(host_program("codex"), self.base.join("bin/codex")).unwrap();
        self
    }

    /// Codex on `PATH`, with the hooks installed and trusted.
    pub fn with_codex(self) -> Self {
        let repo = self.with_codex_on_path();
        assert_eq!(repo.json("install-hooks --trust")["trusted"], true);
        repo
    }

    /// Makes `model` the default, for a Codex that hookledger starts.
    pub fn use_model(&self, model: &ModelServer) {
        const FEATURES_HEADER: &str = "[features]\n";

        let mut top_level = String::new();
        let mut features = String::from(FEATURES_HEADER);
        for setting in settings(model) {
            match setting.strip_prefix("features.") {
                Some(feature) => features += &format!("{feature}\n"),
                None => top_level += &format!("{setting}\n"),
            }
        }

        let path = self.home.join(".codex/config.toml");
        let existing = if path.exists() {
            self.read(&path)
        } else {
            String::new()
        };
        // TOML allows a table only once, so ours joins one that is already there.
        let tables = if existing.contains(FEATURES_HEADER) {
            existing.replace(FEATURES_HEADER, &features)
        } else {
            features + &existing
        };
        self.write(path, top_level + &tables);
    }

    /// `codex exec`, whose plain output names every failed hook and every warning.
    pub fn codex_command(&self, model: &ModelServer, args: &[&str]) -> Command {
        let mut command = self.command(self.base.join("bin/codex"));
        command.arg("exec");
        for setting in settings(model) {
            command.args(["-c", &setting]);
        }
        command.args(["-c", "tools.update_plan.enabled=true"]);
        if !args.contains(&"--sandbox") {
            command.args(["--sandbox", "workspace-write"]);
        }

        command
            .args(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs one turn, and asserts that no hook failed in it.
    #[track_caller]
    pub fn codex(&self, args: &[&str], script: Vec<Step>) -> CodexRun {
        let model = model(vec![script]);
        let Ran { code, stderr, .. } = Ran::without_input(&mut self.codex_command(&model, args));

        assert_eq!(code, Some(0), "{stderr}");
        assert!(!stderr.lines().any(is_complaint), "{stderr}");
        assert_eq!(self.hook_errors(), "", "{stderr}");
        CodexRun {
            stderr,
            requests: model.requests(),
        }
    }
}
