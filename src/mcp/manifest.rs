//! What the server tells a client about itself and its tools, read from `assets/mcp.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rmcp::model::{Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::base::assets::parse_embedded_toml;

pub static MANIFEST: LazyLock<Manifest> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/mcp.toml")));

#[derive(Deserialize)]
pub struct Manifest {
    pub instructions: String,
    tools: BTreeMap<String, ToolSpec>,
}

#[derive(Deserialize)]
struct ToolSpec {
    description: String,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    required: Vec<String>,
    /// The JSON Schema of each argument, by its name.
    arguments: Map<String, Value>,
}

impl Manifest {
    pub fn has_tool(&self, name: &str) -> bool {
        self.tools.contains_key(name)
    }

    pub fn list_tools(&self) -> Vec<Tool> {
        self.tools
            .iter()
            .map(|(name, spec)| spec.to_tool(name))
            .collect()
    }
}

impl ToolSpec {
    fn to_tool(&self, name: &str) -> Tool {
        let mut schema = Map::new();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), self.arguments.clone().into());
        schema.insert("required".into(), self.required.clone().into());

        let hints = ToolAnnotations::new()
            .read_only(self.read_only)
            .destructive(false)
            .open_world(false);
        Tool::new(name.to_owned(), self.description.clone(), schema).with_annotations(hints)
    }
}
