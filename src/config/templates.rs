//! The sentences and templates that `init` puts in a new workspace, in each language.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};

use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::Lang;

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/init/prompts");

/// The default registry's sentences in Korean, by their English.
pub static KOREAN_REGISTRY_SENTENCES: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/init/registry.ko.toml")));

/// The templates of the default routes, each with the name of its file.
pub fn default_templates(lang: Lang) -> BTreeMap<&'static str, &'static str> {
    let named =
        |file: &'static File| Some((file.path().file_name()?.to_str()?, file.contents_utf8()?));
    TEMPLATES
        .get_dir(lang.code())
        .into_iter()
        .flat_map(Dir::files)
        .filter_map(named)
        .collect()
}

/// `text` in `lang`, if it is still as `init` wrote it. The operator's own words stay as they are.
pub fn translate_default_text(text: &str, lang: Lang) -> &str {
    let sentences = KOREAN_REGISTRY_SENTENCES
        .iter()
        .map(|(english, korean)| (english.as_str(), korean.as_str()));
    let mut pairs = sentences.chain(
        default_templates(Lang::En)
            .into_values()
            .zip(default_templates(Lang::Ko).into_values()),
    );
    match (
        pairs.find(|(english, korean)| *english == text || *korean == text),
        lang,
    ) {
        (Some((english, _)), Lang::En) => english,
        (Some((_, korean)), Lang::Ko) => korean,
        (None, _) => text,
    }
}
