//! A client that speaks MCP to `hookledger mcp` over its standard streams.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::agent::Agent;
use super::repo::{Repo, program};

pub struct McpClient {
    child: Child,
    output: BufReader<ChildStdout>,
    /// Sent as `_meta` with each call, to say who is calling.
    meta: Value,
    last_request_id: u32,
    /// The server's answer to `initialize`.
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
            last_request_id: 0,
            greeting: Value::Null,
        };

        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "0"},
        });
        client.greeting = client.request("initialize", hello)["result"].take();
        client.send(json!({"method": "notifications/initialized"}));
        client
    }
}

impl Agent<'_> {
    /// A client that identifies its calls as Codex does.
    pub fn mcp(&self) -> McpClient {
        let mut client = self.repo.mcp(&[]);
        client.meta = json!({"sessionId": self.id, "threadId": self.thread_id()});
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

    /// Sends a request and gives its answer, skipping any other message.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_request_id += 1;
        self.send(json!({"id": self.last_request_id, "method": method, "params": params}));

        for line in self.output.by_ref().lines() {
            let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if message["id"] == self.last_request_id {
                return message;
            }
        }
        panic!("the server ended without answering {method}");
    }

    /// The answer's text, as an error if `isError` is set.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let params = json!({"name": tool, "arguments": arguments, "_meta": self.meta});
        let answer = self.request("tools/call", params);

        let result = &answer["result"];
        let Some(text) = result["content"][0]["text"].as_str() else {
            panic!("{answer}");
        };
        if result["isError"] == true {
            Err(text.into())
        } else {
            Ok(text.into())
        }
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        // The server exits when its input closes.
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}
