//! `signing setup`, `status` and `vouch`.

use std::path::PathBuf;

use jiff::tz::TimeZone;
use serde_json::json;

use super::out::{Answer, Out, table};
use crate::model::error::Result;
use crate::model::phrase::say;
use crate::model::signers::Signer;
use crate::model::text::visible_line;
use crate::model::time::clock;
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::ops::signing::{self, Unsigned};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sign your decisions from now on, and count no others, in every workspace of yours
    Setup {
        /// An SSH key, or the public half of one that your agent holds
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
        /// The name that goes on your decisions [default: your user name]
        #[arg(long)]
        name: Option<String>,
    },
    /// Print the workspace's id, and each signer with their role
    Status,
    /// Let unsigned decisions count, because you made them before signing was on
    Vouch {
        /// The holds
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Every unsigned decision of this workspace
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
}

pub fn run(command: Command, open: impl Fn() -> Result<Ops>, user: &str, out: Out) -> Result<Answer> {
    match command {
        Command::Setup { key, name } => {
            let (name, here) = (name.as_deref().unwrap_or(user), open().ok());
            let file = signing::set_up(&key, name, here.as_ref().map(|ops| &ops.workspace))?;
            // They counted a moment ago.
            let vouched = if here.is_some() { open()?.vouch_for(&[])?.len() } else { 0 };
            let value = json!({ "name": name, "settings": file.to_string_lossy(), "vouched": vouched });
            out.report(&value, &say!("signing.set_up", name = name, path = file.display(), n = vouched))
        }
        Command::Status => status(&open()?, out),
        Command::Vouch { ids, .. } => {
            let (vouched, zone) = (open()?.vouch_for(&ids)?, TimeZone::system());
            if out.json {
                let row = |one: &Unsigned| json!({ "id": one.hold, "number": one.number, "by": one.record.by });
                return out.json(&vouched.iter().map(row).collect::<Vec<_>>()).map(|()| Answer::Yes);
            }
            let row = |Unsigned { hold, record, .. }: &Unsigned| {
                let verb = record.decision().map(|what| what.decision.label().text(out.lang)).unwrap_or_default();
                vec![hold.to_string(), verb, visible_line(&record.by), clock(record.at, &zone)]
            };
            table(&say!("signing.vouched"), vouched.iter().map(row).collect(), &say!("signing.none_unsigned"), out)
        }
    }
}

fn status(ops: &Ops, out: Out) -> Result<Answer> {
    let Some(signing) = &ops.config.signing else {
        return out
            .report(&json!({ "on": false, "workspace_id": null, "you": null, "signers": [] }), &say!("signing.off"))
            .map(|_| Answer::No);
    };
    let (you, signers) = (signing.own_name().map(|(name, _)| name), &signing.signers.0);
    let role =
        |signer: &Signer| if signing.is_owner(&signer.name) { say!("signing.owner") } else { say!("signing.operator") };
    if out.json {
        let row = |one: &Signer| json!({ "name": one.name, "role": role(one).code(), "key": one.fingerprint() });
        let signers: Vec<_> = signers.iter().map(row).collect();
        let value = json!({ "on": true, "workspace_id": signing.workspace, "you": you.ok(), "signers": signers });
        return out.json(&value).map(|()| Answer::Yes);
    }
    you.as_ref().err().iter().for_each(|error| out.warn(&error.cause));
    out.say(&say!("signing.on", id = signing.workspace.as_deref().unwrap_or("–"), name = you.unwrap_or("–")))?;
    let row = |one: &Signer| vec![visible_line(&one.name), role(one).text(out.lang), one.fingerprint()];
    table(&say!("signing.columns"), signers.iter().map(row).collect(), &say!("problem.no_signers"), out)
}
