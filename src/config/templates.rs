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

/// Returns the text of each default route's template, by its file name.
pub fn default_templates(lang: Lang) -> BTreeMap<&'static str, &'static str> {
    let Some(folder) = TEMPLATES.get_dir(lang.code()) else {
        return BTreeMap::new();
    };
    folder.files().filter_map(name_and_text).collect()
}

fn name_and_text(file: &'static File) -> Option<(&'static str, &'static str)> {
    let name = file.path().file_name()?.to_str()?;
    Some((name, file.contents_utf8()?))
}

/// Returns `text` in `lang` if it is still as `init` wrote it, in either language. The operator's
/// own words stay as they are.
pub fn translate_default_text(text: &str, lang: Lang) -> &str {
    let sentence_pairs = KOREAN_REGISTRY_SENTENCES
        .iter()
        .map(|(english, korean)| (english.as_str(), korean.as_str()));
    // Both languages have the same file names, so their templates line up.
    let english_templates = default_templates(Lang::En).into_values();
    let korean_templates = default_templates(Lang::Ko).into_values();
    let template_pairs = english_templates.zip(korean_templates);

    for (english, korean) in sentence_pairs.chain(template_pairs) {
        if text == english || text == korean {
            return match lang {
                Lang::En => english,
                Lang::Ko => korean,
            };
        }
    }
    text
}
