//! A stand-in for a model's API, on loopback.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tiny_http::{Header, Request, Response, ResponseBox, Server};

pub struct ModelServer {
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl ModelServer {
    /// `respond` turns the body of a request for `path` into server-sent events.
    pub fn start(
        path: &'static str,
        mut respond: impl FnMut(&Value) -> Vec<Value> + Send + 'static,
    ) -> Self {
        let model = Self {
            server: Arc::new(Server::http("127.0.0.1:0").unwrap()),
            requests: Arc::default(),
        };

        let server = Arc::clone(&model.server);
        let requests = Arc::clone(&model.requests);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let response = match serde_json::from_reader(request.as_reader()) {
                    Ok(body) if is_for(&request, path) => {
                        let events = respond(&body);
                        requests.lock().unwrap().push(body);
                        event_stream(&events)
                    }
                    _ => Response::empty(404).boxed(),
                };
                // A host that is exiting may have hung up already.
                let _ = request.respond(response);
            }
        });
        model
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

fn is_for(request: &Request, path: &str) -> bool {
    request.url().split('?').next() == Some(path)
}

fn event_stream(events: &[Value]) -> ResponseBox {
    let mut stream = String::new();
    for event in events {
        let kind = event["type"].as_str().unwrap();
        stream += &format!("event: {kind}\ndata: {event}\n\n");
    }

    let header = Header::from_bytes("Content-Type", "text/event-stream").unwrap();
    Response::from_string(stream).with_header(header).boxed()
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
