//! Lends the logins of Hermes's root folder to a confined profile.
//!
//! A profile with no login of its own uses the root's `auth.json`. Hermes saves a refreshed token by making a new file
//! beside that one, and Landlock can allow that only for the whole root, with every profile in it. A refresh token
//! works once, so a refresh that cannot be saved would log every profile out. For as long as a worker runs, its
//! profile therefore has a copy of each such login, and what Hermes has refreshed is then written back.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use crate::base::digest::Digest;
use crate::base::read;

pub const AUTH_FILE: &str = "auth.json";
/// Hermes holds this lock while it reads and writes the logins beside it.
pub const AUTH_LOCK_FILE: &str = "auth.lock";
/// In the profile's logins: the providers that are copies, each with the digest of what was copied. With that, the
/// next loan can finish one whose supervisor was killed.
const BORROWED: &str = "sophie_borrowed";
const PROVIDERS: &str = "providers";
const LOCK_LIMIT: Duration = Duration::from_secs(30);

type LoginStore = Map<String, Value>;

/// The logins go back when it is dropped.
#[derive(Debug)]
pub struct HermesLoginLoan {
    root: PathBuf,
    profile: PathBuf,
    /// The profile's folder, on which each attempt that runs in it has a shared lock.
    in_use: File,
}

impl HermesLoginLoan {
    pub fn open(root: &Path, profile: &Path) -> io::Result<Self> {
        let _locks = lock_both(root, profile)?;
        let in_use = File::open(profile)?;
        in_use.try_lock_shared()?;
        exchange(root, profile, true)?;
        Ok(Self {
            root: root.to_owned(),
            profile: profile.to_owned(),
            in_use,
        })
    }

    fn close(&self) -> io::Result<()> {
        let _locks = lock_both(&self.root, &self.profile)?;
        self.in_use.unlock()?;
        let is_last = self.in_use.try_lock().is_ok();
        self.in_use.unlock()?;
        exchange(&self.root, &self.profile, !is_last)
    }
}

impl Drop for HermesLoginLoan {
    fn drop(&mut self) {
        // After a failure the profile still has the logins, and the next loan returns them.
        let _ = self.close();
    }
}

/// In the order in which Hermes takes them.
fn lock_both(root: &Path, profile: &Path) -> io::Result<[File; 2]> {
    Ok([lock(profile)?, lock(root)?])
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = read::open_writable_no_follow(&folder.join(AUTH_LOCK_FILE))?;
    let deadline = Instant::now() + LOCK_LIMIT;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                thread::sleep(Duration::from_millis(50))
            }
            Err(error) => return Err(error.into()),
        }
    }
}

/// Returns what the profile has borrowed, and lends it the root's logins anew if `is_in_use`.
fn exchange(root: &Path, profile: &Path, is_in_use: bool) -> io::Result<()> {
    // The user may keep the root's file behind a link. A link in the profile may be the worker's, and is not read.
    let root_file = root.join(AUTH_FILE);
    let (root_file, own_file) = (
        root_file.canonicalize().unwrap_or(root_file),
        profile.join(AUTH_FILE),
    );
    let (root_before, own_before) = (load(&root_file)?, load(&own_file)?);
    let (mut root_store, mut own_store) = (root_before.clone(), own_before.clone());
    let borrowed = own_store.shift_remove(BORROWED).unwrap_or_default();
    let (shared, own) = (providers(&mut root_store)?, providers(&mut own_store)?);

    for (provider, lent) in borrowed.as_object().into_iter().flatten() {
        let Some(copy) = own.shift_remove(provider) else {
            continue;
        };
        // A login that has changed in the root since is newer, and Hermes empties one whose refresh has failed.
        let has_token = [&copy, &copy["tokens"]]
            .iter()
            .any(|holder| holder["refresh_token"].is_string());
        if has_token
            && shared
                .get(provider)
                .is_some_and(|login| digest(login) == *lent)
        {
            shared.insert(provider.clone(), copy);
        }
    }
    let mut borrowed = LoginStore::new();
    for (provider, login) in shared.iter() {
        if is_in_use && !own.contains_key(provider) {
            own.insert(provider.clone(), login.clone());
            borrowed.insert(provider.clone(), digest(login));
        }
    }
    if !borrowed.is_empty() {
        own_store.insert(BORROWED.into(), borrowed.into());
    }

    // The root comes first, so that a crash in between loses no token.
    for (path, store, before) in [
        (root_file, root_store, root_before),
        (own_file, own_store, own_before),
    ] {
        if store != before {
            save(&path, &store)?;
        }
    }
    Ok(())
}

fn digest(login: &Value) -> Value {
    json!(Digest::from_content(login.to_string()))
}

fn providers(store: &mut LoginStore) -> io::Result<&mut LoginStore> {
    store
        .get_mut(PROVIDERS)
        .and_then(Value::as_object_mut)
        .ok_or_else(|| ErrorKind::InvalidData.into())
}

fn load(path: &Path) -> io::Result<LoginStore> {
    let mut store = match read::read_with_stamp(path) {
        Ok((_, bytes)) => serde_json::from_slice(&bytes)?,
        Err(error) if error.kind() == ErrorKind::NotFound => LoginStore::new(),
        Err(error) => return Err(error),
    };
    store.entry(PROVIDERS).or_insert_with(|| json!({}));
    Ok(store)
}

/// A temporary file is made so that only its owner can read it, which the logins need.
fn save(path: &Path, store: &LoginStore) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", serde_json::to_string_pretty(store)?)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}
