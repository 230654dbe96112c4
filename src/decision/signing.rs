//! Signing a decision with the user's SSH key, turning signing on, and vouching for the decisions
//! that were made before it was on.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ssh_key::{PrivateKey, PublicKey};

use super::ssh_keygen::sign_statement;
use crate::base::error::{Error, IoResultExt, ParseError, Result};
use crate::base::id::HoldId;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::base::{commit, read};
use crate::checks::attempt_detail::AttemptDetail;
use crate::config::signers::{self, AllowedSigners, SIGNATURE_NAMESPACE};
use crate::document::decision::{Decision, DecisionVerb, ForgeryKind, HoldEvent, HoldRecord};
use crate::document::signed_statement::{StatementPosition, render_statement};
use crate::queue::audit::AuditWriter;
use crate::queue::context::{Context, require_person};
use crate::queue::item::QueueItem;
use crate::workspace::signing::{
    ALLOWED_SIGNERS_FILE, SIGNING_SETTINGS_FILE, SigningConfig, SigningSettings, record_fingerprint,
};
use crate::workspace::{Workspace, identity, personal};

/// A decision that does not count, because it has no signature.
pub struct UnsignedDecision {
    pub hold: HoldId,
    pub number: u32,
    pub record: HoldRecord,
}

/// If signing is on, signs the decision in `record` and makes the signer's name its author. With
/// `may_prompt`, a passphrase may be asked for at the terminal.
pub(super) fn sign_decision(
    ctx: &Context,
    record: &mut HoldRecord,
    detail: &AttemptDetail,
    may_prompt: bool,
) -> Result<()> {
    let Some(signing) = &ctx.config.signing else {
        return Ok(());
    };
    let Some(decision) = record.decision().cloned() else {
        return Ok(());
    };
    let (name, key) = signing.own_name_and_key()?;

    let attempt = &detail.item.attempt;
    let is_escalated = attempt.hold_history(&record.hold).escalation.is_some()
        || attempt.is_escalated_by_verdict();
    if is_escalated && decision.decision != DecisionVerb::Escalate && !signing.is_owner(name) {
        return Err(Error::refused(say!(
            "error.not_an_owner",
            id = &record.hold,
            name = name
        )));
    }

    record.by = name.to_owned();
    let statement = build_statement(&ctx.workspace, record, &decision, detail)?;
    let signature = sign_statement(key, &statement, may_prompt).map_err(not_signed)?;
    if let Err(forgery) = signing
        .signers
        .verify(name, record.at, &statement, &signature)
    {
        return Err(not_signed(forgery.label()));
    }
    if let HoldEvent::Decision(decision) = &mut record.event {
        decision.statement = Some(statement);
        decision.signature = Some(signature);
    }
    Ok(())
}

/// Returns the text to sign. It ties the decision to this workspace, to its place in the hold's
/// history and in the audit trail, and to the files that it releases.
fn build_statement(
    workspace: &Workspace,
    record: &HoldRecord,
    decision: &Decision,
    detail: &AttemptDetail,
) -> Result<String> {
    let workspace_id = identity::pin_workspace_id(workspace)?;
    let position = StatementPosition {
        workspace: &workspace_id,
        record_number: detail.item.attempt.hold_history(&record.hold).next_number(),
        audit_link: AuditWriter::open(workspace)?.last_link()?,
    };
    let checksums = if decision.release {
        detail.bundle.clone().into_releasable().checksums()
    } else {
        Vec::new()
    };
    Ok(render_statement(&position, record, decision, &checksums))
}

fn not_signed(reason: Phrase) -> Error {
    Error::invalid(say!("error.not_signed", why = reason))
}

impl SigningConfig {
    /// Returns the name under which this user signs, and the path of the user's key.
    pub fn own_name_and_key(&self) -> Result<(&str, &Path)> {
        let Some(key) = self.key.as_deref() else {
            return Err(Error::invalid(say!("error.no_signing_key")));
        };
        let public_key = read_public_key(key)?;
        match self.signers.name_for_key(&public_key, Timestamp::now()) {
            Some(name) => Ok((name, key)),
            None => Err(Error::invalid(say!(
                "error.not_a_signer",
                key = key.display(),
                path = self.signers_file.display()
            ))),
        }
    }
}

/// Turns signing on: makes `key` this user's, and `name` a signer and the only owner. Returns the
/// settings file that says so. Neither the key nor that file may lie inside `workspace`.
pub fn set_up_signing(key: &Path, name: &str, workspace: Option<&Workspace>) -> Result<PathBuf> {
    require_person()?;
    let key = key.canonicalize().at(key)?;
    let config_dir = personal::user_config_dir()?;
    if let Some(workspace) = workspace {
        require_outside(workspace, &key)?;
        require_outside(workspace, &config_dir)?;
    }
    let signer_line = allowed_signer_line(&key, name)?;
    let settings_file = config_dir.join(SIGNING_SETTINGS_FILE);
    if settings_file.symlink_metadata().is_ok() {
        return Err(Error::refused(say!(
            "error.signing_is_on",
            path = settings_file.display()
        )));
    }

    let signers_file = config_dir.join(ALLOWED_SIGNERS_FILE);
    let other_signers =
        read::read_text(&signers_file).map_err(|error| error.in_file(&signers_file))?;
    commit::replace_file(
        &signers_file,
        signer_line + &other_signers.unwrap_or_default(),
    )?;

    let settings = SigningSettings {
        key: Some(key.to_string_lossy().into()),
        signers: Some(ALLOWED_SIGNERS_FILE.into()),
        owners: vec![name.into()],
    };
    commit::create_if_absent(
        &settings_file,
        toml::to_string(&settings).unwrap_or_default(),
    )?;
    Ok(settings_file)
}

fn require_outside(workspace: &Workspace, path: &Path) -> Result<()> {
    if path.starts_with(workspace.root()) {
        let problem = ParseError::from(say!("problem.signing_inside")).in_file(path);
        return Err(problem.into());
    }
    Ok(())
}

/// Returns the line of an allowed-signers file that gives `key` to `name`.
fn allowed_signer_line(key: &Path, name: &str) -> Result<String> {
    let mut public_key = read_public_key(key)?;
    if !signers::is_supported_key(&public_key) {
        return Err(Error::invalid(say!(
            "error.unsupported_key",
            path = key.display(),
            kind = public_key.algorithm()
        )));
    }
    public_key.set_comment("");
    let key_text = public_key.to_openssh().unwrap_or_default();
    let line = format!("{name} namespaces=\"{SIGNATURE_NAMESPACE}\" {key_text}\n");

    // Reading the line back shows whether the name has characters that mean something in the file.
    let parsed = AllowedSigners::parse(&line, &TimeZone::UTC).unwrap_or_default();
    let parsed_name = parsed.name_for_key(&public_key, Timestamp::now());
    if signers::is_name_pattern(name) || parsed_name != Some(name) {
        return Err(Error::invalid(say!("error.bad_signer_name", name = name)));
    }
    Ok(line)
}

/// Reads the public key from `path`, or else from the `.pub` file beside it.
fn read_public_key(path: &Path) -> Result<PublicKey> {
    public_key_in_file(path)
        .or_else(|| public_key_in_file(&path.with_added_extension("pub")))
        .ok_or_else(|| Error::invalid(say!("error.not_a_key", path = path.display())))
}

/// The file may hold either half of the key. A private key has its public half in the clear, even
/// under a passphrase.
fn public_key_in_file(path: &Path) -> Option<PublicKey> {
    let Ok(Some(text)) = read::read_text(path) else {
        return None;
    };
    if let Ok(public_key) = PublicKey::from_openssh(&text) {
        return Some(public_key);
    }
    let private_key = PrivateKey::from_openssh(&text).ok()?;
    Some(private_key.into())
}

/// Lets decisions from before signing was turned on go on counting, on this machine. It covers the
/// attempts that `ids` name, or all if there are no ids, and returns their decisions, oldest first.
pub fn vouch_for_ids(ctx: &Context, ids: &[String]) -> Result<Vec<UnsignedDecision>> {
    let queue = ctx.queue();
    let mut decisions = Vec::new();
    if ids.is_empty() {
        for item in queue.all() {
            decisions.extend(unsigned_decisions(item));
        }
    }
    for id in ids {
        let item = queue.resolve(id)?;
        decisions.extend(unsigned_decisions(&item));
    }
    decisions.sort_by_key(|decision| decision.record.at);

    require_person()?;
    let Some(signing) = &ctx.config.signing else {
        return Err(Error::invalid(say!("error.signing_is_off")));
    };
    let workspace_id = identity::pin_workspace_id(&ctx.workspace)?;
    let fingerprints = decisions
        .iter()
        .map(|decision| record_fingerprint(decision.number, &decision.record));
    signing.vouch_for_records(&workspace_id, fingerprints)?;
    Ok(decisions)
}

fn unsigned_decisions(item: &QueueItem) -> Vec<UnsignedDecision> {
    let mut decisions = Vec::new();
    for (hold, history) in item.attempt.hold_histories() {
        for (number, record, forgery) in history.forged_decisions() {
            if forgery == ForgeryKind::Unsigned {
                decisions.push(UnsignedDecision {
                    hold: hold.clone(),
                    number,
                    record: record.clone(),
                });
            }
        }
    }
    decisions
}
