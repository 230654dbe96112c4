//! Where the local judge's model lies, and how `sophie judge install` downloads it.

use std::env;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest as _, Sha256};
use ureq::http::Uri;
use ureq::{Agent, Proxy};

use super::JudgeHome;
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::http::{agent_config, choose_proxy};
use crate::base::phrase::{Phrase, say};
use crate::base::user_folders::user_folders;
use crate::config::agent_homes::expand_path;

pub const MODEL_OWNER: &str = "MoritzLaurer";
pub const MODEL_NAME: &str = "mDeBERTa-v3-base-xnli-multilingual-nli-2mil7";
const MODEL_REVISION: &str = "b5113eb38ab63efdd7f280f8c144ea8b13f978ce";

pub const CONFIG_FILE: &str = "config.json";
pub const TOKENIZER_FILE: &str = "tokenizer.json";
pub const WEIGHTS_FILE: &str = "model.safetensors";

const FILES: [ModelFile; 3] = [
    ModelFile {
        name: CONFIG_FILE,
        bytes: 1093,
        sha256: "bc7b85f164a17c1b007d87fb99d3676f4a4d2e6511d2288dd3f5334dc0f34e6b",
    },
    ModelFile {
        name: TOKENIZER_FILE,
        bytes: 16_316_151,
        sha256: "e23095eb61ba944c7be3a5d3e8ec19e37ce7ced0daa03550bde03e83c21b3f8a",
    },
    ModelFile {
        name: WEIGHTS_FILE,
        bytes: 557_652_046,
        sha256: "7c8e29f1115986d032e92b0fbaa0bdef1062a46f658b08705f237c05014a8541",
    },
];

/// This variable names the model's folder, in place of `evidence.judge_model`.
const FOLDER_VARIABLE: &str = "SOPHIE_JUDGE_MODEL";
/// Hugging Face's own tools take a mirror from this variable too.
const HUB_VARIABLE: &str = "HF_ENDPOINT";
const DEFAULT_HUB: &str = "https://huggingface.co";

const MAX_REDIRECTS: u32 = 5;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(2 * 60 * 60);
const BUFFER_BYTES: usize = 256 << 10;

struct ModelFile {
    name: &'static str,
    bytes: u64,
    sha256: &'static str,
}

pub fn not_built_phrase() -> Phrase {
    say!("judge.not_built")
}

/// Returns the folder that the environment or the settings name, or else the one for all the user's
/// workspaces.
pub fn model_folder(home: Option<JudgeHome>) -> Result<PathBuf, Phrase> {
    if let Some(folder) = env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty()) {
        return Ok(folder.into());
    }
    if let Some(JudgeHome { workspace, config }) = home
        && let Some(folder) = &config.settings.evidence.judge_model
    {
        return Ok(expand_path(folder, workspace.root()));
    }
    Ok(user_folders()?.data_dir().join("models").join(MODEL_NAME))
}

/// Downloads each file that `folder` lacks, and checks those that it has. `on_progress` gets the
/// bytes that are done and those of all the files.
///
/// The folder may hold a model of the user's own, so no file is replaced.
pub fn install_model(folder: &Path, on_progress: &mut dyn FnMut(u64, u64)) -> Result<()> {
    if !cfg!(feature = "local-judge") {
        return Err(Error::invalid(not_built_phrase()));
    }
    commit::ensure_dir(folder)?;
    let total_bytes = FILES.iter().map(|file| file.bytes).sum();
    let mut done_bytes = 0;
    for file in &FILES {
        let mut report = |bytes| on_progress(done_bytes + bytes, total_bytes);
        let path = folder.join(file.name);
        if !path.exists() {
            download(file, &path, &mut report)?;
        } else if !file
            .copy_if_right(File::open(&path).at(&path)?, io::sink(), &mut report)
            .at(&path)?
        {
            return Err(Error::invalid(say!(
                "judge.other_file",
                path = path.display()
            )));
        }
        done_bytes += file.bytes;
    }
    Ok(())
}

/// Leaves no file unless all of it has come and has the right hash.
fn download(file: &ModelFile, path: &Path, on_progress: &mut dyn FnMut(u64)) -> Result<()> {
    let hub = env::var(HUB_VARIABLE).unwrap_or_else(|_| DEFAULT_HUB.to_owned());
    let hub = hub.trim_end_matches('/');
    let url = format!(
        "{hub}/{MODEL_OWNER}/{MODEL_NAME}/resolve/{MODEL_REVISION}/{}",
        file.name
    );
    let failed = |why: &dyn std::error::Error| {
        Error::invalid(say!(
            "judge.not_downloaded",
            url = &url,
            why = why.to_string()
        ))
    };

    let body = open_url(&url).map_err(|error| failed(&error))?;
    let folder = path.parent().unwrap_or(path);
    let mut temporary = tempfile::NamedTempFile::new_in(folder).at(folder)?;
    let is_right = file
        .copy_if_right(body, &mut temporary, on_progress)
        .map_err(|error| failed(&error))?;
    if !is_right {
        return Err(Error::invalid(say!("judge.wrong_hash", url = &url)));
    }
    temporary.as_file().sync_all().at(path)?;
    fs::rename(temporary.path(), path).at(path)
}

fn open_url(url: &str) -> Result<impl Read + use<>, ureq::Error> {
    let uri: Uri = url
        .parse()
        .map_err(|_| ureq::Error::BadUri(url.to_owned()))?;
    let proxy = match choose_proxy(&uri, |name| env::var(name).ok()) {
        Some((_, address)) => Some(Proxy::new(&address)?),
        None => None,
    };
    // The hub sends large files from other hosts. The hash vouches for them.
    let config = agent_config(proxy)
        .http_status_as_error(true)
        .max_redirects(MAX_REDIRECTS)
        .timeout_global(Some(DOWNLOAD_TIMEOUT))
        .build();
    Ok(Agent::from(config)
        .get(uri)
        .call()?
        .into_body()
        .into_reader())
}

impl ModelFile {
    /// Copies `source`, up to one byte past this file's size, and returns whether it is this file.
    fn copy_if_right(
        &self,
        source: impl Read,
        mut target: impl Write,
        on_progress: &mut dyn FnMut(u64),
    ) -> io::Result<bool> {
        let mut source = source.take(self.bytes + 1);
        let mut hasher = Sha256::new();
        let mut buffer = vec![0; BUFFER_BYTES];
        let mut copied_bytes = 0;
        loop {
            let count = source.read(&mut buffer)?;
            if count == 0 {
                return Ok(Digest::from(hasher) == Digest::parse(self.sha256));
            }
            hasher.update(&buffer[..count]);
            target.write_all(&buffer[..count])?;
            copied_bytes += count as u64;
            on_progress(copied_bytes);
        }
    }
}
