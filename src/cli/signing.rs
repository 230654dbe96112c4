//! `signing setup`, `status` and `vouch`.

use std::path::PathBuf;

use jiff::tz::TimeZone;
use serde_json::json;

use super::out::{CliOutput, CommandOutcome, print_table};
use crate::base::error::Result;
use crate::base::phrase::say;
use crate::base::text::escape_for_terminal_line;
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::config::signers::Signer;
use crate::decision::signing::{self, UnsignedDecision, vouch_for_ids};
use crate::queue::context::Context;

#[derive(clap::Subcommand)]
pub enum SigningCommand {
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

pub fn run(
    command: SigningCommand,
    open: impl Fn() -> Result<Context>,
    user: &str,
    out: CliOutput,
) -> Result<CommandOutcome> {
    match command {
        SigningCommand::Setup { key, name } => {
            let (name, here) = (name.as_deref().unwrap_or(user), open().ok());
            let file =
                signing::set_up_signing(&key, name, here.as_ref().map(|ctx| &ctx.workspace))?;
            // They counted a moment ago.
            let vouched = if here.is_some() {
                vouch_for_ids(&open()?, &[])?.len()
            } else {
                0
            };
            let value =
                json!({ "name": name, "settings": file.to_string_lossy(), "vouched": vouched });
            out.print_result(
                &value,
                &say!(
                    "signing.set_up",
                    name = name,
                    path = file.display(),
                    n = vouched
                ),
            )
        }
        SigningCommand::Status => run_status(&open()?, out),
        SigningCommand::Vouch { ids, .. } => {
            let (vouched, zone) = (vouch_for_ids(&open()?, &ids)?, TimeZone::system());
            if out.json {
                let row = |one: &UnsignedDecision| json!({ "id": one.hold, "number": one.number, "by": one.record.by });
                return out
                    .print_json(&vouched.iter().map(row).collect::<Vec<_>>())
                    .map(|()| CommandOutcome::Yes);
            }
            let row = |UnsignedDecision { hold, record, .. }: &UnsignedDecision| {
                let verb = record
                    .decision()
                    .map(|what| what.decision.label().text(out.lang))
                    .unwrap_or_default();
                vec![
                    hold.to_string(),
                    verb,
                    escape_for_terminal_line(&record.by),
                    format_date_time(record.at, &zone),
                ]
            };
            print_table(
                &say!("signing.vouched"),
                vouched.iter().map(row).collect(),
                &say!("signing.none_unsigned"),
                out,
            )
        }
    }
}

fn run_status(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let Some(signing) = &ctx.config.signing else {
        return out
            .print_result(
                &json!({ "on": false, "workspace_id": null, "you": null, "signers": [] }),
                &say!("signing.off"),
            )
            .map(|_| CommandOutcome::No);
    };
    let (you, signers) = (
        signing.own_name_and_key().map(|(name, _)| name),
        &signing.signers.0,
    );
    let role = |signer: &Signer| {
        if signing.is_owner(&signer.name) {
            say!("signing.owner")
        } else {
            say!("signing.operator")
        }
    };
    if out.json {
        let row = |one: &Signer| json!({ "name": one.name, "role": role(one).code(), "key": one.fingerprint() });
        let signers: Vec<_> = signers.iter().map(row).collect();
        let value = json!({ "on": true, "workspace_id": signing.workspace_id, "you": you.ok(), "signers": signers });
        return out.print_json(&value).map(|()| CommandOutcome::Yes);
    }
    you.as_ref()
        .err()
        .iter()
        .for_each(|error| out.warn(&error.cause));
    out.print_phrase(&say!(
        "signing.on",
        id = signing.workspace_id.as_deref().unwrap_or("–"),
        name = you.unwrap_or("–")
    ))?;
    let row = |one: &Signer| {
        vec![
            escape_for_terminal_line(&one.name),
            role(one).text(out.lang),
            one.fingerprint(),
        ]
    };
    print_table(
        &say!("signing.columns"),
        signers.iter().map(row).collect(),
        &say!("problem.no_signers"),
        out,
    )
}
