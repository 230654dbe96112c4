//! `sophie signing setup`, `status` and `vouch`: have decisions signed with SSH keys.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::HoldId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::cli::environment::current_user;
use crate::cli::invocation::Invocation;
use crate::cli::layout::{DASH, print_table};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::config::signers::Signer;
use crate::decision::signing::{UnsignedDecision, set_up_signing, vouch_for_ids};
use crate::queue::context::Context;
use crate::workspace::signing::SigningConfig;

#[derive(clap::Subcommand)]
#[command(defer = true)]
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

#[derive(Serialize)]
struct SetupJson<'a> {
    name: &'a str,
    /// The settings file that was written.
    settings: Cow<'a, str>,
    vouched: usize,
}

/// The default is the status when signing is off.
#[derive(Default, Serialize)]
struct StatusJson<'a> {
    on: bool,
    workspace_id: Option<&'a str>,
    you: Option<&'a str>,
    signers: Vec<SignerJson<'a>>,
}

#[derive(Serialize)]
struct SignerJson<'a> {
    name: &'a str,
    role: &'static str,
    /// The fingerprint of the signer's key.
    key: String,
}

#[derive(Serialize)]
struct VouchedJson<'a> {
    id: &'a HoldId,
    number: u32,
    by: &'a str,
}

pub fn run(
    invocation: &Invocation,
    command: SigningCommand,
    out: CliOutput,
) -> Result<CommandOutcome> {
    match command {
        SigningCommand::Setup { key, name } => set_up(invocation, &key, name, out),
        SigningCommand::Status => status(&invocation.open_context()?, out),
        // `--all` leaves `ids` empty, which stands for every unsigned decision.
        SigningCommand::Vouch { ids, all: _ } => vouch(&invocation.open_context()?, &ids, out),
    }
}

/// Turns signing on for this person, which also works outside any workspace.
fn set_up(
    invocation: &Invocation,
    key: &Path,
    name: Option<String>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let name = name.unwrap_or_else(current_user);
    let ctx = invocation.open_context().ok();
    let workspace = ctx.as_ref().map(|ctx| &ctx.workspace);
    let settings_file = set_up_signing(key, &name, workspace)?;

    // This workspace's unsigned decisions counted a moment ago, so they should go on counting.
    // The context is opened again to read the new settings.
    let mut vouched = 0;
    if workspace.is_some() {
        vouched = vouch_for_ids(&invocation.open_context()?, &[])?.len();
    }

    let json = SetupJson {
        name: &name,
        settings: settings_file.to_string_lossy(),
        vouched,
    };
    let summary = say!(
        "signing.set_up",
        name = &name,
        path = settings_file.display(),
        n = vouched
    );
    out.print_result(&json, &summary)?;
    Ok(CommandOutcome::Yes)
}

/// Exits 1 if signing is off.
fn status(ctx: &Context, out: CliOutput) -> Result<CommandOutcome> {
    let Some(signing) = &ctx.config.signing else {
        out.print_result(&StatusJson::default(), &say!("signing.off"))?;
        return Ok(CommandOutcome::No);
    };
    if out.json {
        out.print_json(&status_json(signing))?;
    } else {
        print_status(signing, out)?;
    }
    Ok(CommandOutcome::Yes)
}

fn status_json(signing: &SigningConfig) -> StatusJson<'_> {
    let signers = signing.signers.0.iter().map(|signer| SignerJson {
        name: &signer.name,
        role: role(signing, signer).code(),
        key: signer.fingerprint(),
    });
    StatusJson {
        on: true,
        workspace_id: signing.workspace_id.as_deref(),
        you: signing.own_name_and_key().ok().map(|(name, _)| name),
        signers: signers.collect(),
    }
}

fn print_status(signing: &SigningConfig, out: CliOutput) -> Result<()> {
    let own_name = match signing.own_name_and_key() {
        Ok((name, _)) => name,
        Err(error) => {
            out.warn(&error.cause);
            DASH
        }
    };
    let workspace_id = signing.workspace_id.as_deref().unwrap_or(DASH);
    out.print_phrase(&say!("signing.on", id = workspace_id, name = own_name))?;

    let mut rows = Vec::new();
    for signer in &signing.signers.0 {
        rows.push(vec![
            escape_for_terminal_line(&signer.name),
            role(signing, signer).text(out.lang),
            signer.fingerprint(),
        ]);
    }
    print_table(
        &say!("signing.columns"),
        rows,
        &say!("problem.no_signers"),
        out,
    )
}

fn role(signing: &SigningConfig, signer: &Signer) -> Phrase {
    if signing.is_owner(&signer.name) {
        say!("signing.owner")
    } else {
        say!("signing.operator")
    }
}

fn vouch(ctx: &Context, ids: &[String], out: CliOutput) -> Result<CommandOutcome> {
    let decisions = vouch_for_ids(ctx, ids)?;
    if out.json {
        let json: Vec<_> = decisions
            .iter()
            .map(|decision| VouchedJson {
                id: &decision.hold,
                number: decision.number,
                by: &decision.record.by,
            })
            .collect();
        out.print_json(&json)?;
    } else {
        let zone = TimeZone::system();
        let rows = decisions
            .iter()
            .map(|decision| vouched_row(decision, &zone, out.lang))
            .collect();
        print_table(
            &say!("signing.vouched"),
            rows,
            &say!("signing.none_unsigned"),
            out,
        )?;
    }
    Ok(CommandOutcome::Yes)
}

fn vouched_row(unsigned: &UnsignedDecision, zone: &TimeZone, lang: Lang) -> Vec<String> {
    let record = &unsigned.record;
    let verb = match record.decision() {
        Some(decision) => decision.decision.label().text(lang),
        None => String::new(),
    };
    vec![
        unsigned.hold.to_string(),
        verb,
        escape_for_terminal_line(&record.by),
        format_date_time(record.at, zone),
    ]
}
