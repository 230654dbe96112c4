//! What each tool does. None of them decides a hold.
//!
//! A tool runs the `sophie` command with `--json`. So both doors give the same answers, and a call from inside
//! the sandbox reaches the supervisor as the command would.

use std::io::Write;
use std::process::Stdio;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::io::AsyncWriteExt;

use crate::model::phrase::{Lang, Phrase, say};
use crate::model::text::shorten;
use crate::ops;
use crate::store::{Found, Workspace};

/// So many tasks, entries or hits are given unless more are asked for.
const USUAL: u32 = 20;
/// A question that is waited for expires after this long.
const USUAL_TIMEOUT: &str = "10m";
/// Many clients give up on a call after a minute, and the agent would then never learn the question's id.
const USUAL_WAIT: &str = "45s";
const PERMISSION_WAIT: &str = "30m";

pub struct Door {
    pub workspace: Workspace,
    pub lang: Lang,
}

/// Either is a JSON object.
type Answer = Result<Value, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Call {
    Submit {
        text: String,
        to: Option<String>,
        #[serde(default)]
        inputs: Vec<String>,
        after: Option<String>,
        request_source: Option<String>,
        requested_by: Option<String>,
    },
    Status {
        id: Option<String>,
    },
    Report {
        id: String,
    },
    Ask(Question),
    Check {
        file: Option<String>,
        text: Option<String>,
        evidence_only: Option<bool>,
    },
    Journal {
        text: Option<String>,
        #[serde(rename = "type")]
        kind: Option<String>,
        agent: Option<String>,
        keywords: Option<String>,
        since: Option<String>,
        until: Option<String>,
        limit: Option<u32>,
    },
    Facts {
        key: Option<String>,
        value: Option<String>,
    },
    Search {
        text: String,
        limit: Option<u32>,
    },
    PermissionPrompt(Permission),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    text: Option<String>,
    id: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    wait: Option<bool>,
    wait_for: Option<String>,
    timeout: Option<String>,
}

/// Claude Code sends more than this, and may add to it.
#[derive(Deserialize)]
struct Permission {
    tool_name: String,
    input: Value,
}

/// A value is joined to its flag, so that none can pass for a flag itself.
fn flags<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Vec<String> {
    pairs
        .into_iter()
        .filter_map(|(flag, value)| Some(format!("--{flag}={}", value.filter(|value| !value.is_empty())?)))
        .collect()
}

fn only(value: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|key| (key.to_string(), value[key].clone())).collect()
}

impl Door {
    pub async fn call(&self, name: &str, arguments: Map<String, Value>) -> Answer {
        let bad = |cause: &dyn std::fmt::Display| self.error(&say!("error.bad_arguments", cause = cause));
        let most = |limit: Option<u32>| ("limit", Some(limit.unwrap_or(USUAL).to_string()));
        match serde_json::from_value(json!({ name: arguments })).map_err(|error| bad(&error))? {
            Call::Submit { text, to, inputs, after, request_source, requested_by } => {
                let source = request_source.or(Some("mcp".into()));
                let flags = [
                    flags([("to", to), ("after", after), ("request-source", source), ("requested-by", requested_by)]),
                    self.inside("input", inputs)?,
                ]
                .concat();
                self.submit(&text, flags).await
            }
            Call::Status { id } => self.status(id).await,
            Call::Report { id } => self.run("report", [], &[&id], "").await,
            Call::Ask(question) => self.ask(question).await,
            Call::Check { file, text, evidence_only } => {
                let mut page = tempfile::NamedTempFile::new().map_err(|error| bad(&error))?;
                let path = match (file, text) {
                    (Some(file), None) => self.inside("file", vec![file.clone()]).map(|_| file)?,
                    (None, Some(text)) => page
                        .write_all(text.as_bytes())
                        .map(|()| page.path().display().to_string())
                        .map_err(|error| bad(&error))?,
                    _ => return Err(bad(&"give either `file` or `text`")),
                };
                self.run("check", (evidence_only == Some(true)).then(|| "--evidence-only".into()), &[&path], "").await
            }
            Call::Journal { kind: Some(kind), text: Some(_), .. } if ops::memory::names_lesson(&kind) => {
                Err(self.error(&say!("error.lesson_by_agent")))
            }
            Call::Journal { text: Some(text), kind, agent, .. } => {
                self.run("journal add", flags([("type", kind), ("agent", agent)]), &["-"], &text).await
            }
            Call::Journal { kind, agent, keywords, since, until, limit, .. } => {
                let terms = flags([
                    ("type", kind),
                    ("agent", agent),
                    ("keywords", keywords),
                    ("since", since),
                    ("until", until),
                    most(limit),
                ]);
                Ok(json!({ "entries": self.run("journal query", terms, &[], "").await? }))
            }
            Call::Facts { key: Some(key), value: Some(value) } => self.run("fact set", [], &[&key, &value], "").await,
            Call::Facts { key: Some(key), value: None } => self.run("fact get", [], &[&key], "").await,
            Call::Facts { value: Some(_), .. } => Err(bad(&"`value` needs a `key`")),
            Call::Facts { .. } => Ok(json!({ "facts": self.run("fact list", [], &[], "").await? })),
            Call::Search { text, limit } => {
                Ok(json!({ "hits": self.run("search", flags([most(limit)]), &[&text], "").await? }))
            }
            Call::PermissionPrompt(permission) => self.permit(permission).await,
        }
    }

    /// Whoever has asked can be asked back at once, so an unclear request becomes no task and no hold.
    async fn submit(&self, text: &str, flags: Vec<String>) -> Answer {
        let draft = self.run("submit", flags.iter().cloned().chain(["--dry-run".into()]), &["-"], text).await?;
        if draft["contract"]["assigned_profile"].is_null() {
            let routing = self.run("route", [], &[text], "").await?;
            return Ok(
                json!({ "result": "ambiguous", "why": routing["why"], "candidates": routing["candidates"], "choices": routing["choices"] }),
            );
        }
        self.run("submit", flags, &["-"], text).await
    }

    async fn status(&self, id: Option<String>) -> Answer {
        let tasks = self.run("tasks", [], &[], "").await?;
        let tasks = tasks.as_array().map_or(&[][..], Vec::as_slice);
        let Some(id) = id else {
            return Ok(
                json!({ "tasks": tasks[tasks.len().saturating_sub(USUAL as usize)..], "pending": self.run("pending", [], &[], "").await? }),
            );
        };
        let shown = self.run("show", [], &[&id], "").await?;
        let mut status =
            only(&shown, &["request_id", "task_id", "title", "agent", "state", "status", "cause", "hold", "released"]);
        status["task"] = tasks.iter().find(|task| task["task_id"] == shown["task_id"]).cloned().into();
        Ok(status)
    }

    /// Raises a question, or goes on waiting for one. The question stays open when the call stops waiting.
    async fn ask(&self, Question { text, id, files, wait, wait_for, timeout }: Question) -> Answer {
        let filled = |value: Option<String>| value.filter(|value| !value.is_empty());
        let waits = wait != Some(false);
        let wait_for = if waits { filled(wait_for).unwrap_or_else(|| USUAL_WAIT.into()) } else { "0s".into() };
        let mut given = vec!["--wait".to_owned(), format!("--wait-for={wait_for}")];
        let mut reply = match (filled(id), text) {
            (Some(id), text) if text.as_deref().is_none_or(str::is_empty) && files.is_empty() => {
                given.push("--raised".into());
                self.run("ask", given, &[&id], "").await?
            }
            (None, Some(text)) => {
                let usual = if waits { Some(USUAL_TIMEOUT.to_owned()) } else { None };
                given.extend(flags([("timeout", timeout.or(usual))]));
                given.extend(self.inside("file", files)?);
                self.run("ask", given, &["-"], &text).await?
            }
            // An earlier yes must not seem to cover a new text or new files.
            _ => return Err(self.error(&say!("error.bad_arguments", cause = "give either `text` or only `id`"))),
        };
        if reply["outcome"] == "pending" {
            reply["hint"] = say!("ask.still_open").text(self.lang).into();
        }
        Ok(reply)
    }

    async fn permit(&self, Permission { tool_name, input }: Permission) -> Answer {
        let telling = ["command", "file_path", "url", "query"].iter().find_map(|key| input[key].as_str());
        let title =
            say!("ask.permission", tool = tool_name, what = shorten(telling.unwrap_or_default(), 200)).text(self.lang);
        let text = format!("{title}\n\n```json\n{input:#}\n```");
        let reply = self.run("ask", ["--wait".into(), format!("--timeout={PERMISSION_WAIT}")], &["-"], &text).await;
        Ok(match reply {
            Ok(reply) if reply["outcome"] == "approved" => json!({ "behavior": "allow", "updatedInput": input }),
            Ok(reply) | Err(reply) => {
                let why =
                    [&reply["note"], &reply["outcome"], &reply["error"]["message"]].into_iter().find_map(Value::as_str);
                json!({ "behavior": "deny", "message": say!("ask.not_allowed", why = why.unwrap_or_default()).text(self.lang) })
            }
        })
    }

    /// The command line takes a person's word for a file outside the workspace. This door takes nobody's.
    fn inside(&self, flag: &str, paths: Vec<String>) -> Result<Vec<String>, Value> {
        match paths.iter().find(|path| self.workspace.find(path) == Found::Outside) {
            Some(path) => Err(self.error(&say!("error.not_inside", path = path))),
            None => Ok(flags(paths.into_iter().map(|path| (flag, Some(path))))),
        }
    }

    fn error(&self, cause: &Phrase) -> Value {
        json!({ "error": cause.json(self.lang) })
    }

    /// An answer of no is an answer. Only a command that prints none has failed.
    async fn run(&self, command: &str, flags: impl IntoIterator<Item = String>, words: &[&str], input: &str) -> Answer {
        let (first, rest) = command.split_once(' ').map_or((command, None), |(first, rest)| (first, Some(rest)));
        let ran = async {
            let mut command = tokio::process::Command::from(ops::sophie(&self.workspace, first)?);
            command
                .args(rest)
                .args(["--json", "--lang", self.lang.code()])
                .args(flags)
                .arg("--")
                .args(words)
                .env("USER", "mcp");
            let mut child = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .kill_on_drop(true)
                .spawn()?;
            if let Some(mut stdin) = child.stdin.take() {
                // It stops reading at a text that is too long, and says so.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
            child.wait_with_output().await
        };
        let output = ran.await.map_err(|cause| self.error(&say!("error.bad_arguments", cause = cause)))?;
        serde_json::from_slice(&output.stdout).map_err(|_| {
            let said = String::from_utf8_lossy(&output.stderr);
            serde_json::from_str(said.lines().last().unwrap_or_default())
                .unwrap_or_else(|_| self.error(&say!("error.mcp", cause = said.trim())))
        })
    }
}
