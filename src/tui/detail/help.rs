//! The text of the help overlay: every command with its keys, and what the symbols mean. The keys
//! come from the keymap, so the help shows the operator's own bindings.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::{TextPage, pad_line};
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::tui::keymap::{ConsoleCommand, Keymap};
use crate::tui::theme::{Appearance, Tone};

const MIN_TWO_COLUMN_WIDTH: usize = 130;
const LEFT_COLUMN_PERCENT: usize = 52;
const KEYS_WIDTH: usize = 10;
const NAME_WIDTH: usize = 15;

pub fn help_lines(appearance: &Appearance, keymap: &Keymap, width: usize) -> Vec<Line<'static>> {
    let mut page = TextPage::new(appearance, width);
    page.push_phrase(&say!("help.intro"), Tone::Plain);
    page.push_blank_line();

    let commands = ConsoleCommand::ALL;
    if width >= MIN_TWO_COLUMN_WIDTH {
        // The right column starts at the first command that moves the cursor.
        let left_count = commands
            .iter()
            .take_while(|command| !command.is_movement())
            .count();
        let [mut left, mut right] = page.split_columns(LEFT_COLUMN_PERCENT);
        render_commands(&mut left, keymap, &commands[..left_count]);
        render_symbol_legend(&mut left);
        render_commands(&mut right, keymap, &commands[left_count..]);
        page.push_columns([left, right]);
    } else {
        render_commands(&mut page, keymap, commands);
        render_symbol_legend(&mut page);
    }
    page.lines
}

fn render_commands(page: &mut TextPage, keymap: &Keymap, commands: &[ConsoleCommand]) {
    let appearance = page.appearance;
    for command in commands {
        if let Some(heading) = command.help_heading() {
            page.push_section_title(&heading);
        }
        let keys: Vec<_> = keymap.key_labels(*command).collect();
        let keys = appearance.span(keys.join(" ") + " ", Tone::Accent).bold();
        let label = command.label();
        let name = appearance.translate(&label) + " ";
        let description = label.hint(appearance.lang).unwrap_or_default();

        let mut prefix = pad_line(keys.into(), KEYS_WIDTH).spans;
        prefix.extend(pad_line(name.into(), NAME_WIDTH));
        page.push_hanging(prefix, vec![appearance.span(description, Tone::Muted)]);
    }
}

fn render_symbol_legend(page: &mut TextPage) {
    page.push_section_title(&say!("help.signs"));
    for (symbol, tone, meaning) in [
        ("✓", Tone::Good, say!("help.literal")),
        ("≈", Tone::Accent, say!("help.wording")),
        ("·", Tone::Muted, say!("help.not_checked")),
        ("?", Tone::Warn, say!("help.doubt")),
        ("✗", Tone::Bad, say!("help.unsupported")),
        ("✎", Tone::Owner, say!("help.comment")),
        ("→", Tone::Accent, say!("help.sets_off")),
        ("!", Tone::Warn, say!("help.risk")),
        ("↑", Tone::Owner, say!("help.escalated")),
        ("●", Tone::Accent, say!("help.matrix")),
    ] {
        page.push_bullet(symbol, tone, &meaning);
    }
}
