//! A client that speaks MCP to `hookledger mcp` over its standard streams.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{Agent, Repo, program};

pub struct McpClient {
    child: Child,
    output: BufReader<ChildStdout>,
    meta: Value,
    requests: u32,
    pub greeting: Value,
}

impl Repo {
    /// A client that does not say who is calling.
    pub fn mcp(&self, args: &[&str]) -> McpClient {
        let mut child = self
            .command(program("hookledger"))
            .arg("mcp")
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut client = McpClient {
            child,
            output,
            meta: json!({}),
            requests: 0,
            greeting: Value::Null,
        };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}});
        client.greeting = client.request("initialize", hello)["result"].take();
        client.send(json!({"method": "notifications/initialized"}));
        client
    }
}

impl Agent<'_> {
    /// A client that identifies its calls as Codex does.
    pub fn mcp(&self) -> McpClient {
        let mut client = self.repo.mcp(&[]);
        client.meta =
            json!({"sessionId": self.id, "threadId": self.subagent.as_ref().unwrap_or(&self.id)});
        client
    }
}

impl McpClient {
    pub fn with_meta(&mut self, meta: Value) -> &mut Self {
        self.meta = meta;
        self
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(json!({"id": self.requests, "method": method, "params": params}));
        let mut messages = self
            .output
            .by_ref()
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages
            .find(|message| message["id"] == self.requests)
            .unwrap()
    }

    /// The answer's text, as an error if `isError` is set.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let answer = self.request(
            "tools/call",
            json!({"name": tool, "arguments": arguments, "_meta": self.meta}),
        );
        let text = answer["result"]["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("{answer}"))
            .to_owned();
        if answer["result"]["isError"] == true {
            Err(text)
        } else {
            Ok(text)
        }
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}
