//! Help: every command with its keys, from the same table as the keys themselves.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::{TextPage, pad_line};
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::tui::keymap::{ConsoleCommand, Keymap};
use crate::tui::theme::{Appearance, Tone};

const MIN_TWO_COLUMN_WIDTH: usize = 130;

pub fn help_lines(appearance: &Appearance, keymap: &Keymap, width: usize) -> Vec<Line<'static>> {
    let mut page = TextPage::new(appearance, width);
    page.push_phrase(&say!("help.intro"), Tone::Plain);
    page.push_blank_line();
    if width >= MIN_TWO_COLUMN_WIDTH {
        let (acts, rest) = ConsoleCommand::ALL.split_at(
            ConsoleCommand::ALL
                .iter()
                .take_while(|command| !command.is_movement())
                .count(),
        );
        let [mut left, mut right] = page.split_columns(52);
        render_commands(&mut left, keymap, acts);
        render_symbol_legend(&mut left);
        render_commands(&mut right, keymap, rest);
        page.push_columns([left, right]);
    } else {
        render_commands(&mut page, keymap, ConsoleCommand::ALL);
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
        let keys = keymap.key_labels(*command).collect::<Vec<_>>().join(" ") + " ";
        let name = command.label();
        let lead = [
            pad_line(appearance.span(keys, Tone::Accent).bold().into(), 10),
            pad_line((appearance.translate(&name) + " ").into(), 15),
        ];
        page.push_hanging(
            lead.into_iter().flatten().collect(),
            vec![appearance.span(name.hint(appearance.lang).unwrap_or_default(), Tone::Muted)],
        );
    }
}

fn render_symbol_legend(page: &mut TextPage) {
    page.push_section_title(&say!("help.signs"));
    for (sign, tone, meaning) in [
        ("✓", Tone::Good, say!("help.literal")),
        ("≈", Tone::Accent, say!("help.wording")),
        ("·", Tone::Muted, say!("help.not_checked")),
        ("?", Tone::Warn, say!("help.doubt")),
        ("✗", Tone::Bad, say!("help.unsupported")),
        ("!", Tone::Warn, say!("help.risk")),
        ("↑", Tone::Owner, say!("help.escalated")),
        ("●", Tone::Accent, say!("help.matrix")),
    ] {
        page.push_bullet(sign, tone, &meaning);
    }
}
