//! What each tool does. None of them decides a hold.
//!
//! A tool runs the `sophie` command with `--json`. So both doors give the same answers, and a call from inside
//! the sandbox reaches the supervisor as the command would.

use std::io::Write;
use std::process::Stdio;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::io::AsyncWriteExt;

use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::memory::access;
use crate::run::runners;
use crate::workspace::{PathLookup, Workspace};

/// So many tasks, entries or hits are given unless more are asked for.
const DEFAULT_LIMIT: u32 = 20;
/// A question that is waited for expires after this long.
const DEFAULT_TIMEOUT: &str = "10m";
/// Many clients give up on a call after a minute, and the agent would then never learn the question's id.
const DEFAULT_WAIT: &str = "45s";
const PERMISSION_WAIT: &str = "30m";

pub struct McpServer {
    pub workspace: Workspace,
    pub lang: Lang,
}

/// Either is a JSON object.
type McpToolResult = Result<Value, Value>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum McpToolCall {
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
    Ask(AskToolArgs),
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
    PermissionPrompt(PermissionPromptArgs),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AskToolArgs {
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
struct PermissionPromptArgs {
    tool_name: String,
    input: Value,
}

/// A value is joined to its flag, so that none can pass for a flag itself.
fn format_flags<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Vec<String> {
    pairs
        .into_iter()
        .filter_map(|(flag, value)| {
            Some(format!(
                "--{flag}={}",
                value.filter(|value| !value.is_empty())?
            ))
        })
        .collect()
}

fn pick_keys(value: &Value, keys: &[&str]) -> Value {
    keys.iter()
        .map(|key| (key.to_string(), value[key].clone()))
        .collect()
}

impl McpServer {
    pub async fn dispatch_tool(&self, name: &str, arguments: Map<String, Value>) -> McpToolResult {
        let bad = |cause: &dyn std::fmt::Display| {
            self.error_json(&say!("error.bad_arguments", cause = cause))
        };
        let most = |limit: Option<u32>| ("limit", Some(limit.unwrap_or(DEFAULT_LIMIT).to_string()));
        match serde_json::from_value(json!({ name: arguments })).map_err(|error| bad(&error))? {
            McpToolCall::Submit {
                text,
                to,
                inputs,
                after,
                request_source,
                requested_by,
            } => {
                let source = request_source.or(Some("mcp".into()));
                let flags = [
                    format_flags([
                        ("to", to),
                        ("after", after),
                        ("request-source", source),
                        ("requested-by", requested_by),
                    ]),
                    self.workspace_path_flags("input", inputs)?,
                ]
                .concat();
                self.submit(&text, flags).await
            }
            McpToolCall::Status { id } => self.status(id).await,
            McpToolCall::Report { id } => self.run_cli("report", [], &[&id], "").await,
            McpToolCall::Ask(question) => self.ask(question).await,
            McpToolCall::Check {
                file,
                text,
                evidence_only,
            } => {
                let mut page = tempfile::NamedTempFile::new().map_err(|error| bad(&error))?;
                let path = match (file, text) {
                    (Some(file), None) => self
                        .workspace_path_flags("file", vec![file.clone()])
                        .map(|_| file)?,
                    (None, Some(text)) => page
                        .write_all(text.as_bytes())
                        .map(|()| page.path().display().to_string())
                        .map_err(|error| bad(&error))?,
                    _ => return Err(bad(&"give either `file` or `text`")),
                };
                self.run_cli(
                    "check",
                    (evidence_only == Some(true)).then(|| "--evidence-only".into()),
                    &[&path],
                    "",
                )
                .await
            }
            McpToolCall::Journal {
                kind: Some(kind),
                text: Some(_),
                ..
            } if access::is_lesson_kind(&kind) => {
                Err(self.error_json(&say!("error.lesson_by_agent")))
            }
            McpToolCall::Journal {
                text: Some(text),
                kind,
                agent,
                ..
            } => {
                self.run_cli(
                    "journal add",
                    format_flags([("type", kind), ("agent", agent)]),
                    &["-"],
                    &text,
                )
                .await
            }
            McpToolCall::Journal {
                kind,
                agent,
                keywords,
                since,
                until,
                limit,
                ..
            } => {
                let terms = format_flags([
                    ("type", kind),
                    ("agent", agent),
                    ("keywords", keywords),
                    ("since", since),
                    ("until", until),
                    most(limit),
                ]);
                Ok(json!({ "entries": self.run_cli("journal query", terms, &[], "").await? }))
            }
            McpToolCall::Facts {
                key: Some(key),
                value: Some(value),
            } => self.run_cli("fact set", [], &[&key, &value], "").await,
            McpToolCall::Facts {
                key: Some(key),
                value: None,
            } => self.run_cli("fact get", [], &[&key], "").await,
            McpToolCall::Facts { value: Some(_), .. } => Err(bad(&"`value` needs a `key`")),
            McpToolCall::Facts { .. } => {
                Ok(json!({ "facts": self.run_cli("fact list", [], &[], "").await? }))
            }
            McpToolCall::Search { text, limit } => Ok(
                json!({ "hits": self.run_cli("search", format_flags([most(limit)]), &[&text], "").await? }),
            ),
            McpToolCall::PermissionPrompt(permission) => self.ask_permission(permission).await,
        }
    }

    /// Whoever has asked can be asked back at once, so an unclear request becomes no task and no hold.
    async fn submit(&self, text: &str, flags: Vec<String>) -> McpToolResult {
        let draft = self
            .run_cli(
                "submit",
                flags.iter().cloned().chain(["--dry-run".into()]),
                &["-"],
                text,
            )
            .await?;
        if draft["contract"]["assigned_profile"].is_null() {
            let routing = self.run_cli("route", [], &[text], "").await?;
            return Ok(
                json!({ "result": "ambiguous", "why": routing["why"], "candidates": routing["candidates"], "choices": routing["choices"] }),
            );
        }
        self.run_cli("submit", flags, &["-"], text).await
    }

    async fn status(&self, id: Option<String>) -> McpToolResult {
        let tasks = self.run_cli("tasks", [], &[], "").await?;
        let tasks = tasks.as_array().map_or(&[][..], Vec::as_slice);
        let Some(id) = id else {
            return Ok(
                json!({ "tasks": tasks[tasks.len().saturating_sub(DEFAULT_LIMIT as usize)..], "pending": self.run_cli("pending", [], &[], "").await? }),
            );
        };
        let shown = self.run_cli("show", [], &[&id], "").await?;
        let mut status = pick_keys(
            &shown,
            &[
                "request_id",
                "task_id",
                "title",
                "agent",
                "state",
                "status",
                "cause",
                "hold",
                "released",
            ],
        );
        status["task"] = tasks
            .iter()
            .find(|task| task["task_id"] == shown["task_id"])
            .cloned()
            .into();
        Ok(status)
    }

    /// Raises a question, or goes on waiting for one. The question stays open when the call stops waiting.
    async fn ask(
        &self,
        AskToolArgs {
            text,
            id,
            files,
            wait,
            wait_for,
            timeout,
        }: AskToolArgs,
    ) -> McpToolResult {
        let filled = |value: Option<String>| value.filter(|value| !value.is_empty());
        let waits = wait != Some(false);
        let wait_for = if waits {
            filled(wait_for).unwrap_or_else(|| DEFAULT_WAIT.into())
        } else {
            "0s".into()
        };
        let mut given = vec!["--wait".to_owned(), format!("--wait-for={wait_for}")];
        let mut reply = match (filled(id), text) {
            (Some(id), text) if text.as_deref().is_none_or(str::is_empty) && files.is_empty() => {
                given.push("--raised".into());
                self.run_cli("ask", given, &[&id], "").await?
            }
            (None, Some(text)) => {
                let usual = if waits {
                    Some(DEFAULT_TIMEOUT.to_owned())
                } else {
                    None
                };
                given.extend(format_flags([("timeout", timeout.or(usual))]));
                given.extend(self.workspace_path_flags("file", files)?);
                self.run_cli("ask", given, &["-"], &text).await?
            }
            // An earlier yes must not seem to cover a new text or new files.
            _ => {
                return Err(self.error_json(&say!(
                    "error.bad_arguments",
                    cause = "give either `text` or only `id`"
                )));
            }
        };
        if reply["outcome"] == "pending" {
            reply["hint"] = say!("ask.still_open").text(self.lang).into();
        }
        Ok(reply)
    }

    async fn ask_permission(
        &self,
        PermissionPromptArgs { tool_name, input }: PermissionPromptArgs,
    ) -> McpToolResult {
        let telling = ["command", "file_path", "url", "query"]
            .iter()
            .find_map(|key| input[key].as_str());
        let title = say!(
            "ask.permission",
            tool = tool_name,
            what = truncate_chars(telling.unwrap_or_default(), 200)
        )
        .text(self.lang);
        let text = format!("{title}\n\n```json\n{input:#}\n```");
        let reply = self
            .run_cli(
                "ask",
                ["--wait".into(), format!("--timeout={PERMISSION_WAIT}")],
                &["-"],
                &text,
            )
            .await;
        Ok(match reply {
            Ok(reply) if reply["outcome"] == "approved" => {
                json!({ "behavior": "allow", "updatedInput": input })
            }
            Ok(reply) | Err(reply) => {
                let why = [
                    &reply["note"],
                    &reply["outcome"],
                    &reply["error"]["message"],
                ]
                .into_iter()
                .find_map(Value::as_str);
                json!({ "behavior": "deny", "message": say!("ask.not_allowed", why = why.unwrap_or_default()).text(self.lang) })
            }
        })
    }

    /// The command line takes a person's word for a file outside the workspace. This door takes nobody's.
    fn workspace_path_flags(&self, flag: &str, paths: Vec<String>) -> Result<Vec<String>, Value> {
        match paths
            .iter()
            .find(|path| self.workspace.resolve(path) == PathLookup::Outside)
        {
            Some(path) => Err(self.error_json(&say!("error.not_inside", path = path))),
            None => Ok(format_flags(
                paths.into_iter().map(|path| (flag, Some(path))),
            )),
        }
    }

    fn error_json(&self, cause: &Phrase) -> Value {
        json!({ "error": cause.to_json(self.lang) })
    }

    /// An answer of no is an answer. Only a command that prints none has failed.
    async fn run_cli(
        &self,
        command: &str,
        flags: impl IntoIterator<Item = String>,
        words: &[&str],
        input: &str,
    ) -> McpToolResult {
        let (first, rest) = command
            .split_once(' ')
            .map_or((command, None), |(first, rest)| (first, Some(rest)));
        let ran = async {
            let mut command = tokio::process::Command::from(runners::self_command_in_workspace(
                &self.workspace,
                first,
            )?);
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
        let output = ran
            .await
            .map_err(|cause| self.error_json(&say!("error.bad_arguments", cause = cause)))?;
        serde_json::from_slice(&output.stdout).map_err(|_| {
            let said = String::from_utf8_lossy(&output.stderr);
            serde_json::from_str(said.lines().last().unwrap_or_default())
                .unwrap_or_else(|_| self.error_json(&say!("error.mcp", cause = said.trim())))
        })
    }
}
