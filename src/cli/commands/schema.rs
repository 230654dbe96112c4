//! `sophie schema`: prints the JSON Schema of one of Sophie's files, or lists their names.

use std::path::Path;

use include_dir::{Dir, include_dir};
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::cli::output::{CliOutput, CommandOutcome};

/// The schemas are kept as YAML, which is shorter than JSON.
static SCHEMAS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/schema");

#[derive(clap::Args)]
pub struct SchemaArgs {
    /// The kind of file, such as settings or registry
    name: Option<String>,
}

pub fn run(args: SchemaArgs, out: CliOutput) -> Result<CommandOutcome> {
    match &args.name {
        Some(name) => print_schema(name, out)?,
        None if out.json => out.print_json(&schema_names())?,
        None => out.print_lines(schema_names())?,
    }
    Ok(CommandOutcome::Yes)
}

fn print_schema(name: &str, out: CliOutput) -> Result<()> {
    let Some(schema) = load_schema(name) else {
        let known = schema_names().join(", ");
        return Err(Error::invalid(say!(
            "error.no_schema",
            name = name,
            known = known
        )));
    };
    out.print_line(format!("{schema:#}"))
}

fn load_schema(name: &str) -> Option<Value> {
    let path = Path::new(&name.to_lowercase()).with_extension("yaml");
    let yaml = SCHEMAS.get_file(path)?.contents_utf8()?;
    serde_saphyr::from_str(yaml).ok()
}

fn schema_names() -> Vec<&'static str> {
    let mut names: Vec<&str> = SCHEMAS
        .files()
        .filter_map(|file| file.path().file_stem()?.to_str())
        .collect();
    names.sort_unstable();
    names
}
