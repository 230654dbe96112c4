//! Help: every command with its keys, from the same table as the keys themselves.

use ratatui::style::Stylize;
use ratatui::text::Line;

use super::{Page, padded};
use crate::model::phrase::say;
use crate::model::words::Vocabulary;
use crate::tui::keymap::{Command, Keymap};
use crate::tui::look::{Look, Tone};

const TWO_COLUMNS: usize = 130;

pub fn help(look: &Look, keymap: &Keymap, width: usize) -> Vec<Line<'static>> {
    let mut page = Page::new(look, width);
    page.say(&say!("help.intro"), Tone::Plain);
    page.gap();
    if width >= TWO_COLUMNS {
        let (acts, rest) =
            Command::ALL.split_at(Command::ALL.iter().take_while(|command| !command.is_movement()).count());
        let [mut left, mut right] = page.halves(52);
        commands(&mut left, keymap, acts);
        signs(&mut left);
        commands(&mut right, keymap, rest);
        page.beside([left, right]);
    } else {
        commands(&mut page, keymap, Command::ALL);
        signs(&mut page);
    }
    page.lines
}

fn commands(page: &mut Page, keymap: &Keymap, commands: &[Command]) {
    let look = page.look;
    for command in commands {
        command.heading().iter().for_each(|heading| page.section(heading));
        let keys = keymap.labels(*command).collect::<Vec<_>>().join(" ") + " ";
        let name = command.label();
        let lead =
            [padded(look.span(keys, Tone::Accent).bold().into(), 10), padded((look.words(&name) + " ").into(), 15)];
        page.hang(
            lead.into_iter().flatten().collect(),
            vec![look.span(name.hint(look.lang).unwrap_or_default(), Tone::Quiet)],
        );
    }
}

fn signs(page: &mut Page) {
    page.section(&say!("help.signs"));
    for (sign, tone, meaning) in [
        ("✓", Tone::Good, say!("help.literal")),
        ("≈", Tone::Accent, say!("help.wording")),
        ("·", Tone::Quiet, say!("help.not_checked")),
        ("?", Tone::Warn, say!("help.doubt")),
        ("✗", Tone::Bad, say!("help.unsupported")),
        ("!", Tone::Warn, say!("help.risk")),
        ("↑", Tone::Owner, say!("help.escalated")),
        ("●", Tone::Accent, say!("help.matrix")),
    ] {
        page.point(sign, tone, &meaning);
    }
}
