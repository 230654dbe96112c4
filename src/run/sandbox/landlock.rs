//! Enforces [`SandboxRules`] with Landlock, the Linux kernel's sandbox for unprivileged processes.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::{env, fs};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};

use super::SandboxRules;
use crate::base::phrase::{Phrase, say};

/// With an older version of Landlock, a worker could truncate any file.
const MIN_ABI: ABI = ABI::V3;
/// Later versions also limit devices, signals and sockets. Sophie uses what the kernel has.
const MAX_ABI: ABI = ABI::V9;
/// These devices keep nothing of what is written to them.
const SINK_DEVICES: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];
/// Programs look up hosts and users through the sockets in these folders.
const LOOKUP_SOCKET_DIRS: [&str; 3] = ["/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb"];

/// Confines this thread, and whatever it becomes or starts.
pub fn apply_rules(rules: &SandboxRules) -> Result<(), RulesetError> {
    let read = AccessFs::ReadFile | AccessFs::Execute;
    let write = AccessFs::from_write(MAX_ABI) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let write_without_links = write & !(AccessFs::MakeSym | AccessFs::Refer);
    create_ruleset()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(readable_paths(rules), read))?
        .add_rules(path_beneath_rules(&rules.writable, write))?
        .add_rules(path_beneath_rules(&rules.linkless, write_without_links))?
        .add_rules(path_beneath_rules(SINK_DEVICES, write))?
        .add_rules(path_beneath_rules(
            LOOKUP_SOCKET_DIRS,
            AccessFs::ResolveUnix,
        ))?
        .restrict_self()?;
    Ok(())
}

/// Gives up the capabilities with which root could get round the rules. Root keeps those over
/// files, since the rules limit them.
pub fn drop_privileges() -> rustix::io::Result<()> {
    let over_files = CapabilitySet::CHOWN | CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER;
    let kept = capabilities(None)?.permitted & over_files;
    let sets = CapabilitySets {
        effective: kept,
        permitted: kept,
        inheritable: CapabilitySet::empty(),
    };
    set_capabilities(None, sets)
}

pub fn unavailable_reason() -> Option<Phrase> {
    let is_off_for_test = cfg!(test_hooks) && env::var_os("SOPHIE_TEST_NO_LANDLOCK").is_some();
    if is_off_for_test || create_ruleset().is_err() {
        return Some(say!("sandbox.no_landlock"));
    }
    None
}

/// Returns a ruleset that allows nothing yet. It fails if the kernel lacks [`MIN_ABI`].
fn create_ruleset() -> Result<RulesetCreated, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(MIN_ABI))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(MAX_ABI))?
        .scope(Scope::from_all(MAX_ABI))?
        .create()
}

fn readable_paths(rules: &SandboxRules) -> Vec<PathBuf> {
    let mut paths = everything_except(&rules.hidden);
    // A writable folder's new files must be readable too, unless that would uncover a hidden path.
    for path in rules.all_writable() {
        if !rules.hidden.iter().any(|hidden| hidden.starts_with(path)) {
            paths.push(path.clone());
        }
    }
    paths.extend_from_slice(&rules.readable);
    paths
}

/// Returns paths that together cover the whole file system except `hidden`.
///
/// Landlock has no rule that denies. To hide `/home/a/.ssh`, the rules must allow every other entry
/// of `/`, of `/home` and of `/home/a`.
fn everything_except(hidden: &[PathBuf]) -> Vec<PathBuf> {
    let file_id = |metadata: &fs::Metadata| (metadata.dev(), metadata.ino());
    let hidden_ids: Vec<_> = hidden
        .iter()
        .filter_map(|path| path.metadata().ok())
        .map(|metadata| file_id(&metadata))
        .collect();

    let mut allowed = Vec::new();
    let mut to_visit = vec![PathBuf::from("/")];
    while let Some(path) = to_visit.pop() {
        let Ok(metadata) = path.symlink_metadata() else {
            continue;
        };
        // A rule on a symbolic or a hard link would be a rule on the file that it leads to.
        if metadata.is_symlink() || hidden_ids.contains(&file_id(&metadata)) {
            continue;
        }
        let holds_hidden_path = hidden.iter().any(|hidden| hidden.starts_with(&path));
        if !holds_hidden_path {
            allowed.push(path);
        } else if let Ok(entries) = fs::read_dir(&path) {
            to_visit.extend(entries.flatten().map(|entry| entry.path()));
        }
    }
    allowed
}
