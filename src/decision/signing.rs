//! Signing a decision, and turning signing on.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use ssh_key::{PrivateKey, PublicKey};

use super::ssh_keygen::sign_statement;
use crate::base::error::{Error, IoResultExt, ParseError, Result};
use crate::base::id::HoldId;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::base::{commit, read};
use crate::checks::attempt_detail::AttemptDetail;
use crate::config::signers::{self, AllowedSigners, SIGNATURE_NAMESPACE};
use crate::document::decision::{DecisionVerb, ForgeryKind, HoldEvent, HoldRecord};
use crate::document::signed_statement::{self, StatementPosition};
use crate::queue::audit;
use crate::queue::context::{Context, require_person};
use crate::queue::item::QueueItem;
use crate::workspace::signing::{
    self, ALLOWED_SIGNERS_FILE, SIGNING_SETTINGS_FILE, SigningConfig, SigningSettings,
};
use crate::workspace::{Workspace, identity, personal};

/// From the file of either half. A private key has its public half in the clear, even under a passphrase.
fn read_public_key(path: &Path) -> Result<PublicKey> {
    let read = |path: &Path| {
        let text = read::read_text(path).ok()??;
        PublicKey::from_openssh(&text)
            .or_else(|_| PrivateKey::from_openssh(&text).map(PublicKey::from))
            .ok()
    };
    let key = read(path).or_else(|| read(&path.with_added_extension("pub")));
    key.ok_or_else(|| Error::invalid(say!("error.not_a_key", path = path.display())))
}

impl SigningConfig {
    /// The name under which this user signs.
    pub fn own_name_and_key(&self) -> Result<(&str, &Path)> {
        let key = self
            .key
            .as_deref()
            .ok_or_else(|| Error::invalid(say!("error.no_signing_key")))?;
        let stranger = || {
            Error::invalid(say!(
                "error.not_a_signer",
                key = key.display(),
                path = self.signers_file.display()
            ))
        };
        Ok((
            self.signers
                .name_for_key(&read_public_key(key)?, Timestamp::now())
                .ok_or_else(stranger)?,
            key,
        ))
    }
}

/// A decision that does not count for want of a signature.
pub struct UnsignedDecision {
    pub hold: HoldId,
    pub number: u32,
    pub record: HoldRecord,
}

pub fn unsigned_decisions(item: &QueueItem) -> Vec<UnsignedDecision> {
    let histories = item.attempt.hold_histories();
    let forged = histories
        .iter()
        .flat_map(|(hold, history)| history.forged_decisions().map(move |forged| (hold, forged)));
    let unsigned = forged.filter(|(_, (.., why))| *why == ForgeryKind::Unsigned);
    unsigned
        .map(|(hold, (number, record, _))| UnsignedDecision {
            hold: hold.clone(),
            number,
            record: record.clone(),
        })
        .collect()
}

/// Makes `key` this user's, and its holder the one signer and owner. It returns the file that says so.
pub fn set_up_signing(key: &Path, name: &str, here: Option<&Workspace>) -> Result<PathBuf> {
    require_person()?;
    let (key, folder) = (key.canonicalize().at(key)?, personal::user_config_dir()?);
    let is_inside =
        |path: &&PathBuf| here.is_some_and(|workspace| path.starts_with(workspace.root()));
    if let Some(path) = [&key, &folder].into_iter().find(is_inside) {
        return Err(ParseError::from(say!("problem.signing_inside"))
            .in_file(path)
            .into());
    }
    let mut public = read_public_key(&key)?;
    if !signers::is_supported_key(&public) {
        return Err(Error::invalid(say!(
            "error.unsupported_key",
            path = key.display(),
            kind = public.algorithm()
        )));
    }
    public.set_comment("");
    let line = format!(
        "{name} namespaces=\"{SIGNATURE_NAMESPACE}\" {}\n",
        public.to_openssh().unwrap_or_default()
    );
    let read_back = AllowedSigners::parse(&line, &jiff::tz::TimeZone::UTC).unwrap_or_default();
    if signers::is_name_pattern(name)
        || read_back.name_for_key(&public, Timestamp::now()) != Some(name)
    {
        return Err(Error::invalid(say!("error.bad_signer_name", name = name)));
    }
    let file = folder.join(SIGNING_SETTINGS_FILE);
    if file.symlink_metadata().is_ok() {
        return Err(Error::refused(say!(
            "error.signing_is_on",
            path = file.display()
        )));
    }
    let others = read::read_text(&folder.join(ALLOWED_SIGNERS_FILE))
        .map_err(|flaw| flaw.in_file(folder.join(ALLOWED_SIGNERS_FILE)))?;
    commit::replace_file(
        &folder.join(ALLOWED_SIGNERS_FILE),
        line + &others.unwrap_or_default(),
    )?;
    let written = SigningSettings {
        key: Some(key.to_string_lossy().into()),
        signers: Some(ALLOWED_SIGNERS_FILE.into()),
        owners: vec![name.into()],
    };
    commit::create_if_absent(&file, toml::to_string(&written).unwrap_or_default()).map(|_| file)
}

/// No `ids` means all.
pub fn vouch_for_ids(ctx: &Context, ids: &[String]) -> Result<Vec<UnsignedDecision>> {
    let queue = ctx.queue();
    let named = ids
        .iter()
        .map(|id| queue.resolve(id))
        .collect::<Result<Vec<_>>>()?;
    let items = if ids.is_empty() {
        queue.all().cloned().collect()
    } else {
        named
    };
    let mut records: Vec<_> = items
        .iter()
        .flat_map(|item| unsigned_decisions(item))
        .collect();
    records.sort_by_key(|one| one.record.at);
    vouch_for_decisions(ctx, &records).map(|()| records)
}

/// Signs the record of a decision, if decisions are signed here.
pub fn sign_decision(
    ctx: &Context,
    record: &mut HoldRecord,
    detail: &AttemptDetail,
    at_terminal: bool,
) -> Result<()> {
    let (Some(signing), Some(what)) = (&ctx.config.signing, record.decision().cloned()) else {
        return Ok(());
    };
    let ((name, key), attempt) = (signing.own_name_and_key()?, &detail.item.attempt);
    let history = attempt.hold_history(&record.hold);
    let is_owners = history.escalation.is_some() || attempt.is_escalated_by_verdict();
    if is_owners && what.decision != DecisionVerb::Escalate && !signing.is_owner(name) {
        return Err(Error::refused(say!(
            "error.not_an_owner",
            id = &record.hold,
            name = name
        )));
    }
    name.clone_into(&mut record.by);
    let (id, trail) = (
        identity::pin_workspace_id(&ctx.workspace)?,
        audit::AuditWriter::open(&ctx.workspace)?.last_link()?,
    );
    let files = if what.release {
        detail.bundle.clone().into_releasable().checksums()
    } else {
        Vec::new()
    };
    let text = signed_statement::render_statement(
        &StatementPosition {
            workspace: &id,
            record_number: history.next_number(),
            audit_link: trail,
        },
        record,
        &what,
        &files,
    );
    let unsigned = |why: Phrase| Error::invalid(say!("error.not_signed", why = why));
    let signature = sign_statement(key, &text, at_terminal).map_err(unsigned)?;
    let checked = signing.signers.verify(name, record.at, &text, &signature);
    checked.map_err(|why| unsigned(why.label()))?;
    if let HoldEvent::Decision(what) = &mut record.event {
        (what.statement, what.signature) = (Some(text), Some(signature));
    }
    Ok(())
}

/// Lets decisions from before signing was turned on go on counting, on this machine.
pub fn vouch_for_decisions(ctx: &Context, records: &[UnsignedDecision]) -> Result<()> {
    require_person()?;
    let signing = ctx
        .config
        .signing
        .as_ref()
        .ok_or_else(|| Error::invalid(say!("error.signing_is_off")))?;
    let fingerprints = records
        .iter()
        .map(|one| signing::record_fingerprint(one.number, &one.record));
    signing.vouch_for_records(&identity::pin_workspace_id(&ctx.workspace)?, fingerprints)
}
