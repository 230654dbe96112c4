//! Lends the logins of Hermes's root folder to a confined profile.
//!
//! A profile with no login of its own uses the root's `auth.json`. Hermes saves a refreshed token
//! by making a new file beside that one, and Landlock can allow that only for the whole root, with
//! every profile in it. A refresh token works once, so a refresh that cannot be saved would log
//! every profile out. For as long as a worker runs, its profile therefore has a copy of each such
//! login, and what Hermes has refreshed is then written back.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::{Map, Value, json};

use crate::base::digest::Digest;
use crate::base::read;
use crate::config::agent_homes;

const AUTH_FILE: &str = "auth.json";
/// Hermes holds this lock while it reads and writes the [`AUTH_FILE`] beside it.
const AUTH_LOCK_FILE: &str = "auth.lock";
/// In `auth.json`, this key holds the login of each provider.
const PROVIDERS_KEY: &str = "providers";
/// In a profile's `auth.json`, this key lists the logins that are copies, each with the digest of
/// the original. With that list, the next loan can finish one whose supervisor was killed.
const BORROWED_KEY: &str = "sophie_borrowed";
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(50);

type JsonObject = Map<String, Value>;

/// What a profile needs from outside its own folder to log in.
#[derive(Default)]
pub struct LoginAccess {
    pub loan: Option<HermesLoginLoan>,
    pub writable: Vec<PathBuf>,
}

/// Lends the root's logins to the profile, and lists the paths that Hermes writes as it logs in.
pub fn prepare_login(profile: &str) -> LoginAccess {
    let mut access = LoginAccess::default();
    let Some(root) = agent_homes::hermes_home() else {
        return access;
    };
    let profile_dir = match agent_homes::hermes_profile_dir(profile) {
        Some(folder) if folder.is_dir() => folder,
        _ => return access,
    };

    let shared_dir = shared_auth_dir(&root);
    // If this fails, Hermes's own error names the folder.
    let _ = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&shared_dir);
    access.writable.push(shared_dir);

    // Without a loan the root's lock is not writable, which stops Hermes before it spends a token
    // that it cannot save.
    if profile_dir != root
        && let Ok(loan) = HermesLoginLoan::open(&root, &profile_dir)
    {
        access.loan = Some(loan);
        access.writable.push(root.join(AUTH_LOCK_FILE));
        access.writable.push(root.join(AUTH_FILE));
    }
    // A worker of the default profile can write the root, and could have left a link there.
    access
        .writable
        .retain(|path| path.exists() && !path.is_symlink());
    access
}

/// Returns the folder in which Hermes locks and copies every refresh of a Nous login.
fn shared_auth_dir(root: &Path) -> PathBuf {
    let configured = env::var("HERMES_SHARED_AUTH_DIR").unwrap_or_default();
    match configured.trim() {
        "" => root.join("shared"),
        folder => agent_homes::expand_path(folder, root),
    }
}

/// Dropping the loan gives the logins back to the root.
#[derive(Debug)]
pub struct HermesLoginLoan {
    root: PathBuf,
    profile_dir: PathBuf,
    /// The profile's folder, open. Each attempt that runs in the profile has a shared lock on it.
    usage_lock: File,
}

impl HermesLoginLoan {
    fn open(root: &Path, profile_dir: &Path) -> io::Result<Self> {
        let _locks = lock_both_auth_files(root, profile_dir)?;
        let usage_lock = File::open(profile_dir)?;
        usage_lock.try_lock_shared()?;
        let is_in_use = true;
        sync_logins(root, profile_dir, is_in_use)?;
        Ok(Self {
            root: root.to_owned(),
            profile_dir: profile_dir.to_owned(),
            usage_lock,
        })
    }

    fn close(&self) -> io::Result<()> {
        let _locks = lock_both_auth_files(&self.root, &self.profile_dir)?;
        self.usage_lock.unlock()?;
        // The exclusive lock is refused while another attempt still runs in the profile.
        let is_in_use = self.usage_lock.try_lock().is_err();
        self.usage_lock.unlock()?;
        sync_logins(&self.root, &self.profile_dir, is_in_use)
    }
}

impl Drop for HermesLoginLoan {
    fn drop(&mut self) {
        // After a failure the profile still has the logins, and the next loan returns them.
        let _ = self.close();
    }
}

/// Takes the two locks in the same order as Hermes does.
fn lock_both_auth_files(root: &Path, profile_dir: &Path) -> io::Result<[File; 2]> {
    Ok([lock_auth_file(profile_dir)?, lock_auth_file(root)?])
}

fn lock_auth_file(folder: &Path) -> io::Result<File> {
    let file = read::open_writable_no_follow(&folder.join(AUTH_LOCK_FILE))?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                thread::sleep(LOCK_RETRY_INTERVAL)
            }
            Err(error) => return Err(error.into()),
        }
    }
}

/// Gives back what the profile has borrowed. If the profile is in use, it then borrows anew.
fn sync_logins(root: &Path, profile_dir: &Path, is_in_use: bool) -> io::Result<()> {
    // The user may keep the root's file behind a link. A link in the profile may be the worker's,
    // so it is not followed.
    let root_path = root.join(AUTH_FILE);
    let mut root_file = AuthFile::load(root_path.canonicalize().unwrap_or(root_path))?;
    let mut profile_file = AuthFile::load(profile_dir.join(AUTH_FILE))?;

    let borrowed = profile_file.content.shift_remove(BORROWED_KEY);
    let root_logins = root_file.logins()?;
    let profile_logins = profile_file.logins()?;
    if let Some(Value::Object(borrowed)) = borrowed {
        give_back_logins(&borrowed, root_logins, profile_logins);
    }
    if is_in_use {
        let borrowed = lend_logins(root_logins, profile_logins);
        if !borrowed.is_empty() {
            profile_file
                .content
                .insert(BORROWED_KEY.into(), borrowed.into());
        }
    }

    // The root is saved first, so that a crash in between loses no token.
    root_file.save_if_changed()?;
    profile_file.save_if_changed()
}

/// Removes each borrowed login from the profile, and writes it to the root if it is the newer one.
fn give_back_logins(
    borrowed: &JsonObject,
    root_logins: &mut JsonObject,
    profile_logins: &mut JsonObject,
) {
    for (provider, lent_digest) in borrowed {
        let Some(copy) = profile_logins.shift_remove(provider) else {
            continue;
        };
        // Hermes empties a login whose refresh has failed.
        let has_token =
            copy["refresh_token"].is_string() || copy["tokens"]["refresh_token"].is_string();
        // A login that has changed in the root since the loan is newer than the copy.
        let is_root_unchanged = root_logins
            .get(provider)
            .is_some_and(|login| login_digest(login) == *lent_digest);
        if has_token && is_root_unchanged {
            root_logins.insert(provider.clone(), copy);
        }
    }
}

/// Copies each login that the profile lacks, and returns the list for [`BORROWED_KEY`].
fn lend_logins(root_logins: &JsonObject, profile_logins: &mut JsonObject) -> JsonObject {
    let mut borrowed = JsonObject::new();
    for (provider, login) in root_logins {
        if !profile_logins.contains_key(provider) {
            profile_logins.insert(provider.clone(), login.clone());
            borrowed.insert(provider.clone(), login_digest(login));
        }
    }
    borrowed
}

fn login_digest(login: &Value) -> Value {
    json!(Digest::from_content(login.to_string()))
}

/// An `auth.json` that is being edited.
struct AuthFile {
    path: PathBuf,
    content: JsonObject,
    original: JsonObject,
}

impl AuthFile {
    /// A missing file counts as one with no logins.
    fn load(path: PathBuf) -> io::Result<Self> {
        let mut content = match read::read_with_stamp(&path) {
            Ok((_, bytes)) => serde_json::from_slice(&bytes)?,
            Err(error) if error.kind() == ErrorKind::NotFound => JsonObject::new(),
            Err(error) => return Err(error),
        };
        content.entry(PROVIDERS_KEY).or_insert_with(|| json!({}));
        Ok(Self {
            path,
            original: content.clone(),
            content,
        })
    }

    fn logins(&mut self) -> io::Result<&mut JsonObject> {
        match self.content.get_mut(PROVIDERS_KEY) {
            Some(Value::Object(logins)) => Ok(logins),
            _ => Err(ErrorKind::InvalidData.into()),
        }
    }

    fn save_if_changed(&self) -> io::Result<()> {
        if self.content == self.original {
            return Ok(());
        }
        let folder = self.path.parent().unwrap_or(&self.path);
        // Only its owner can read a `NamedTempFile`, which keeps the tokens private.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", serde_json::to_string_pretty(&self.content)?)?;
        file.as_file().sync_all()?;
        file.persist(&self.path)?;
        File::open(folder)?.sync_all()
    }
}
