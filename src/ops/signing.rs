//! Signing a decision, and turning signing on.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use ssh_key::{PrivateKey, PublicKey};

use super::detail::Detail;
use super::{Ops, require_person};
use crate::dispatch::sign::sign;
use crate::hub::Item;
use crate::model::decision::{Event, Record, Verb};
use crate::model::error::{At, Error, Flaw, Result};
use crate::model::id::HoldId;
use crate::model::phrase::{Phrase, say};
use crate::model::signers::{self, Forgery, NAMESPACE, Signers};
use crate::model::statement::{self, Place};
use crate::model::words::Vocabulary;
use crate::store::signing::{self, SETTINGS, SIGNERS, Signing, Written};
use crate::store::{Workspace, audit, commit, identity, personal, read};

/// From the file of either half. A private key has its public half in the clear, even under a passphrase.
fn public_key(path: &Path) -> Result<PublicKey> {
    let read = |path: &Path| {
        let text = read::text(path).ok()??;
        PublicKey::from_openssh(&text).or_else(|_| PrivateKey::from_openssh(&text).map(PublicKey::from)).ok()
    };
    let key = read(path).or_else(|| read(&path.with_added_extension("pub")));
    key.ok_or_else(|| Error::invalid(say!("error.not_a_key", path = path.display())))
}

impl Signing {
    /// The name under which this user signs.
    pub fn own_name(&self) -> Result<(&str, &Path)> {
        let key = self.key.as_deref().ok_or_else(|| Error::invalid(say!("error.no_signing_key")))?;
        let stranger =
            || Error::invalid(say!("error.not_a_signer", key = key.display(), path = self.signers_file.display()));
        Ok((self.signers.name_of(&public_key(key)?, Timestamp::now()).ok_or_else(stranger)?, key))
    }
}

/// A decision that does not count for want of a signature.
pub struct Unsigned {
    pub hold: HoldId,
    pub number: u32,
    pub record: Record,
}

pub fn unsigned(item: &Item) -> Vec<Unsigned> {
    let histories = item.attempt.histories();
    let forged = histories.iter().flat_map(|(hold, history)| history.forged().map(move |forged| (hold, forged)));
    let unsigned = forged.filter(|(_, (.., why))| *why == Forgery::Unsigned);
    unsigned
        .map(|(hold, (number, record, _))| Unsigned { hold: hold.clone(), number, record: record.clone() })
        .collect()
}

/// Makes `key` this user's, and its holder the one signer and owner. It returns the file that says so.
pub fn set_up(key: &Path, name: &str, here: Option<&Workspace>) -> Result<PathBuf> {
    require_person()?;
    let (key, folder) = (key.canonicalize().at(key)?, personal::folder()?);
    let is_inside = |path: &&PathBuf| here.is_some_and(|workspace| path.starts_with(workspace.root()));
    if let Some(path) = [&key, &folder].into_iter().find(is_inside) {
        return Err(Flaw::from(say!("problem.signing_inside")).in_file(path).into());
    }
    let mut public = public_key(&key)?;
    if !signers::is_supported(&public) {
        return Err(Error::invalid(say!("error.unsupported_key", path = key.display(), kind = public.algorithm())));
    }
    public.set_comment("");
    let line = format!("{name} namespaces=\"{NAMESPACE}\" {}\n", public.to_openssh().unwrap_or_default());
    let read_back = Signers::read(&line, &jiff::tz::TimeZone::UTC).unwrap_or_default();
    if signers::is_pattern(name) || read_back.name_of(&public, Timestamp::now()) != Some(name) {
        return Err(Error::invalid(say!("error.bad_signer_name", name = name)));
    }
    let file = folder.join(SETTINGS);
    if file.symlink_metadata().is_ok() {
        return Err(Error::refused(say!("error.signing_is_on", path = file.display())));
    }
    let others = read::text(&folder.join(SIGNERS)).map_err(|flaw| flaw.in_file(folder.join(SIGNERS)))?;
    commit::replace(&folder.join(SIGNERS), line + &others.unwrap_or_default())?;
    let written =
        Written { key: Some(key.to_string_lossy().into()), signers: Some(SIGNERS.into()), owners: vec![name.into()] };
    commit::create(&file, toml::to_string(&written).unwrap_or_default()).map(|_| file)
}

impl Ops {
    /// No `ids` means all.
    pub fn vouch_for(&self, ids: &[String]) -> Result<Vec<Unsigned>> {
        let snapshot = self.snapshot();
        let named = ids.iter().map(|id| super::find::find(&snapshot, id)).collect::<Result<Vec<_>>>()?;
        let items = if ids.is_empty() { snapshot.items().cloned().collect() } else { named };
        let mut records: Vec<_> = items.iter().flat_map(|item| unsigned(item)).collect();
        records.sort_by_key(|one| one.record.at);
        self.vouch(&records).map(|()| records)
    }

    /// Signs the record of a decision, if decisions are signed here.
    pub(super) fn sign(&self, record: &mut Record, detail: &Detail, at_terminal: bool) -> Result<()> {
        let (Some(signing), Some(what)) = (&self.config.signing, record.decision().cloned()) else { return Ok(()) };
        let ((name, key), attempt) = (signing.own_name()?, &detail.item.attempt);
        let history = attempt.history(&record.hold);
        let is_owners = history.escalation.is_some() || attempt.starts_escalated();
        if is_owners && what.decision != Verb::Escalate && !signing.is_owner(name) {
            return Err(Error::refused(say!("error.not_an_owner", id = &record.hold, name = name)));
        }
        name.clone_into(&mut record.by);
        let (id, trail) = (identity::pin(&self.workspace)?, audit::Trail::open(&self.workspace)?.last()?);
        let files = if what.release { detail.bundle.clone().outgoing().checksums() } else { Vec::new() };
        let text =
            statement::write(&Place { workspace: &id, number: history.next_number(), trail }, record, &what, &files);
        let unsigned = |why: Phrase| Error::invalid(say!("error.not_signed", why = why));
        let signature = sign(key, &text, at_terminal).map_err(unsigned)?;
        let checked = signing.signers.check(name, record.at, &text, &signature);
        checked.map_err(|why| unsigned(why.label()))?;
        if let Event::Decision(what) = &mut record.event {
            (what.statement, what.signature) = (Some(text), Some(signature));
        }
        Ok(())
    }

    /// Lets decisions from before signing was turned on go on counting, on this machine.
    pub fn vouch(&self, records: &[Unsigned]) -> Result<()> {
        require_person()?;
        let signing = self.config.signing.as_ref().ok_or_else(|| Error::invalid(say!("error.signing_is_off")))?;
        let fingerprints = records.iter().map(|one| signing::fingerprint(one.number, &one.record));
        signing.vouch(&identity::pin(&self.workspace)?, fingerprints)
    }
}
