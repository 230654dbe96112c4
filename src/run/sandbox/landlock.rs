//! The rules, as Linux's Landlock takes them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};

use super::SandboxRules;
use crate::base::phrase::{Phrase, say};

/// Before this, a worker could empty any file.
const MIN_ABI: ABI = ABI::V3;
/// What later kernels add is used where it is there: devices, signals and sockets.
const MAX_ABI: ABI = ABI::V9;
/// Devices that keep nothing of what is written to them.
const SINKS: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];
/// Where programs ask for the address of a host and the name of a user.
const LOOKUPS: [&str; 3] = ["/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb"];

fn ruleset() -> Result<RulesetCreated, RulesetError> {
    let needed = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let wished = needed
        .handle_access(AccessFs::from_all(MIN_ABI))?
        .set_compatibility(CompatLevel::BestEffort);
    wished
        .handle_access(AccessFs::from_all(MAX_ABI))?
        .scope(Scope::from_all(MAX_ABI))?
        .create()
}

pub fn unavailable_reason() -> Option<Phrase> {
    let is_denied = cfg!(test_hooks) && std::env::var_os("SOPHIE_TEST_NO_LANDLOCK").is_some();
    (is_denied || ruleset().is_err()).then(|| say!("sandbox.no_landlock"))
}

/// Root keeps its rights over files, which the rules then limit, and loses those that would get round them.
pub fn drop_privileges() -> rustix::io::Result<()> {
    let over_files = CapabilitySet::CHOWN | CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER;
    let kept = capabilities(None)?.permitted & over_files;
    set_capabilities(
        None,
        CapabilitySets {
            effective: kept,
            permitted: kept,
            inheritable: CapabilitySet::empty(),
        },
    )
}

/// Confines this thread, and whatever it becomes or starts.
pub fn apply_rules(rules: &SandboxRules) -> Result<(), RulesetError> {
    let read = AccessFs::ReadFile | AccessFs::Execute;
    let write = AccessFs::from_write(MAX_ABI) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    // A writable folder's new files must be readable too, unless that would uncover something.
    let covers_nothing =
        |path: &&PathBuf| !rules.hidden.iter().any(|hidden| hidden.starts_with(path));
    let readable = rules
        .writable
        .iter()
        .chain(&rules.linkless)
        .filter(covers_nothing)
        .chain(&rules.readable)
        .cloned();
    ruleset()?
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(
            all_but(&rules.hidden).into_iter().chain(readable),
            read,
        ))?
        .add_rules(path_beneath_rules(&rules.writable, write))?
        .add_rules(path_beneath_rules(
            &rules.linkless,
            write & !(AccessFs::MakeSym | AccessFs::Refer),
        ))?
        .add_rules(path_beneath_rules(SINKS, write))?
        .add_rules(path_beneath_rules(LOOKUPS, AccessFs::ResolveUnix))?
        .restrict_self()
        .map(drop)
}

/// Landlock only allows. So to hide a path is to name all that stands beside it, and beside each folder above it.
fn all_but(hidden: &[PathBuf]) -> Vec<PathBuf> {
    let identity = |metadata: &fs::Metadata| (metadata.dev(), metadata.ino());
    let secrets: Vec<_> = hidden
        .iter()
        .filter_map(|path| Some(identity(&path.metadata().ok()?)))
        .collect();
    let (mut open, mut allowed) = (vec![Path::new("/").to_owned()], Vec::new());
    while let Some(path) = open.pop() {
        let Ok(metadata) = path.symlink_metadata() else {
            continue;
        };
        // A rule on a link, of either kind, would be a rule on what it leads to.
        if metadata.is_symlink() || secrets.contains(&identity(&metadata)) {
            continue;
        }
        if hidden.iter().any(|hidden| hidden.starts_with(&path)) {
            open.extend(
                fs::read_dir(&path)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.path()),
            );
        } else {
            allowed.push(path);
        }
    }
    allowed
}
