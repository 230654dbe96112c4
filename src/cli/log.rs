//! `log`.

use std::io::Write;
use std::time::Duration;

use serde_json::json;

use super::out::{Answer, Out};
use crate::model::ansi::Filter;
use crate::model::error::{At, Result};
use crate::model::words::State;
use crate::ops::Ops;
use crate::store::log;

const POLL: Duration = Duration::from_millis(100);

pub fn run(ops: &Ops, id: &str, follow: bool, out: Out) -> Result<Answer> {
    let item = ops.find(id)?;
    let id = &item.attempt.id;
    let copy = |to: &mut dyn Write, colours: bool| {
        let (mut cursor, mut filter) = (log::Cursor::default(), Filter::new(to, colours));
        loop {
            // The state is read first, so that the last of the log is never missed.
            let going = follow
                && ops.reread(&item.attempt).is_ok_and(|now| now.attempt.is_live() || now.attempt.is(State::Queued));
            cursor.copy_new(&log::files(&ops.workspace, id), &mut filter)?;
            if !going {
                return filter.finish().map(drop);
            }
            filter.flush()?;
            std::thread::sleep(POLL);
        }
    };
    if out.json {
        let mut bytes = Vec::new();
        copy(&mut bytes, false).at(&ops.workspace.attempt_dir(id))?;
        out.json(&json!({ "request_id": id, "log": String::from_utf8_lossy(&bytes) }))?;
    } else {
        out.write(|to| copy(to, out.coloured()))?;
    }
    Ok(Answer::Yes)
}
