use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use super::Cli;

/// `framestep mcp`, spoken to line by line. It is killed when this is dropped.
pub struct Mcp {
    pub process: Child,
    /// The result of `initialize`.
    pub greeting: Value,
    replies: BufReader<ChildStdout>,
    sent: u64,
    /// Keeps the workspace in being.
    _user: Cli,
}

impl Mcp {
    pub fn start(cli: &Cli) -> Self {
        Self::start_with(cli, "mcp")
    }

    pub fn start_with(cli: &Cli, line: &str) -> Self {
        let mut process =
            cli.command(line).stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut server =
            Self { process, greeting: Value::Null, replies, sent: 0, _user: cli.clone() };
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        server.greeting = server.request("initialize", hello);
        server.notify("notifications/initialized", json!({}));
        server
    }

    fn write(&mut self, message: Value) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Gives the request's id, and does not wait.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.sent += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}));
        self.sent
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut replies = (&mut self.replies)
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.find(|reply| reply["id"] == id).expect("the server ended")["result"].take()
    }

    #[track_caller]
    fn tool(&mut self, name: &str, arguments: Value, is_error: bool) -> Value {
        let mut result = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        assert_eq!(result["isError"], is_error, "{name}: {}", result["structuredContent"]);
        result["structuredContent"].take()
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.tool(name, arguments, false)
    }

    #[track_caller]
    pub fn refused(&mut self, name: &str, arguments: Value) -> Value {
        self.tool(name, arguments, true)
    }

    /// Closes its input, as a client does, and waits for it to end well.
    pub fn hang_up(mut self) {
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ended_already = self.process.kill().and_then(|()| self.process.wait());
    }
}
