//! A stand-in for the comments of GitHub's API, on the loopback interface.

use serde_json::{Value, json};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use tiny_http::{Request, Response, Server};

pub const TOKEN: &str = "test-token-1234";

pub struct Github {
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub comments: Vec<Value>,
    /// The method of each request so far.
    pub methods: Vec<String>,
    pub is_read_only: bool,
    /// Statuses for the next writes, which are carried out all the same.
    pub lost_answers: VecDeque<u16>,
    pub is_down: bool,
}

impl Github {
    pub fn start() -> Github {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let github = Github { server: server.clone(), state: Arc::default() };
        let state = github.state.clone();
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let (status, body) = state.lock().unwrap().answer(&mut request);
                let response = Response::from_string(body.to_string()).with_status_code(status);
                request.respond(response).unwrap();
            }
        });
        github
    }

    pub fn address(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn bodies(&self) -> Vec<String> {
        self.state().comments.iter().map(|one| one["body"].as_str().unwrap().into()).collect()
    }
}

impl Drop for Github {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl State {
    pub fn add(&mut self, kind: &str, body: &str) {
        let user = json!({ "type": kind, "login": "someone" });
        self.comments.push(json!({ "id": self.comments.len(), "user": user, "body": body }));
    }

    fn answer(&mut self, request: &mut Request) -> (u16, Value) {
        let (method, url) = (request.method().to_string(), request.url().to_owned());
        self.methods.push(method.clone());
        let is_known = request.headers().iter().any(|header| {
            header.field.equiv("Authorization") && header.value == *format!("Bearer {TOKEN}")
        });
        let sent: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let body = sent["body"].as_str().unwrap_or_default();
        let refuse = |status| (status, json!({ "message": "refused" }));
        let path = url.strip_prefix("/repos/owner/project/issues/").unwrap_or(&url);
        let number = |prefix| path.strip_prefix(prefix).map(|rest| rest.parse::<usize>().unwrap());
        match (&*method, number("7/comments?per_page=100&page="), number("comments/")) {
            _ if self.is_down => return refuse(503),
            _ if !is_known => return refuse(401),
            ("GET", Some(page), _) => {
                return (200, json!(self.comments.chunks(100).nth(page - 1).unwrap_or_default()));
            }
            _ if self.is_read_only || path == "/user" => return refuse(403),
            _ if body.chars().count() > 65_536 => return refuse(422),
            ("POST", ..) if path == "7/comments" => self.add("Bot", body),
            ("PATCH", _, Some(id)) => self.comments[id]["body"] = body.into(),
            _ => return refuse(404),
        }
        (self.lost_answers.pop_front().unwrap_or(200), json!({}))
    }
}
