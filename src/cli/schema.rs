//! `schema`: the JSON Schema of each of Sophie's files.

use std::path::Path;

use include_dir::{Dir, include_dir};

use super::out::{CliOutput, CommandOutcome};
use crate::base::error::{Error, Result};
use crate::base::phrase::say;

/// They are kept as YAML, which is shorter.
static SCHEMAS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/schema");

pub fn run(name: Option<&str>, out: CliOutput) -> Result<CommandOutcome> {
    let mut names: Vec<&str> = SCHEMAS
        .files()
        .filter_map(|file| file.path().file_stem()?.to_str())
        .collect();
    names.sort_unstable();
    let Some(name) = name else {
        return if out.json {
            out.print_json(&names)
        } else {
            out.write(|to| writeln!(to, "{}", names.join("\n")))
        }
        .map(|()| CommandOutcome::Yes);
    };
    let file = SCHEMAS.get_file(Path::new(&name.to_lowercase()).with_extension("yaml"));
    let schema = file
        .and_then(|file| serde_saphyr::from_str::<serde_json::Value>(file.contents_utf8()?).ok());
    let schema = schema.ok_or_else(|| {
        Error::invalid(say!(
            "error.no_schema",
            name = name,
            known = names.join(", ")
        ))
    })?;
    out.write(|to| writeln!(to, "{schema:#}"))
        .map(|()| CommandOutcome::Yes)
}
