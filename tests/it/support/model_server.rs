//! A stand-in for a model's API, on loopback.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub struct ModelServer {
    server: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl ModelServer {
    /// `respond` turns a request's body into server-sent events.
    pub fn start(
        path: &'static str,
        mut respond: impl FnMut(&Value) -> Vec<Value> + Send + 'static,
    ) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (serving, seen) = (Arc::clone(&server), Arc::clone(&requests));
        std::thread::spawn(move || {
            for mut request in serving.incoming_requests() {
                let body = serde_json::from_reader::<_, Value>(request.as_reader()).ok();
                let Some(body) = body.filter(|_| request.url().split('?').next() == Some(path))
                else {
                    let _ = request.respond(tiny_http::Response::empty(404));
                    continue;
                };
                let events = respond(&body);
                seen.lock().unwrap().push(body);
                let stream: String = events
                    .iter()
                    .map(|event| {
                        format!(
                            "event: {}\ndata: {event}\n\n",
                            event["type"].as_str().unwrap()
                        )
                    })
                    .collect();
                let header =
                    tiny_http::Header::from_bytes("Content-Type", "text/event-stream").unwrap();
                let _ =
                    request.respond(tiny_http::Response::from_string(stream).with_header(header));
            }
        });
        Self { server, requests }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// Every string in `value`, one a line.
pub fn all_text(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(all_text).collect(),
        Value::Object(fields) => fields.values().map(all_text).collect(),
        _ => String::new(),
    }
}

/// A host's own executable, from the packages that `scripts/test` installs.
pub fn host_program(name: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("target/hosts/bin")
        .join(name);
    path.canonicalize()
        .unwrap_or_else(|_| panic!("{} is missing; scripts/test installs it", path.display()))
}
