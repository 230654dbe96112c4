//! The hidden commands that a supervisor starts as the built-in runners.

use std::io;
use std::path::Path;
use std::time::Duration;

use super::out::{Answer, Out};
use crate::model::error::{At, Result};
use crate::ops;
use crate::store::Workspace;

pub fn extract(workspace: &Workspace, artifacts: &Path, response: &Path, pace: Duration, out: Out) -> Result<Answer> {
    let log = |line| drop(out.write(|to| writeln!(to, "{line}")));
    ops::extract(workspace, &super::input::read_file("-".as_ref())?, artifacts, response, pace, log)
        .map(|()| Answer::Yes)
}

pub fn call_endpoint(url: &str, key_env: Option<&str>, out: Out) -> Result<Answer> {
    let body = io::read_to_string(io::stdin()).at(Path::new("stdin"))?;
    ops::call_endpoint(url, key_env, &body, out.lang, |event| drop(out.write(|to| writeln!(to, "{event}"))));
    Ok(Answer::Yes)
}
