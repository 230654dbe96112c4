//! The wiki: Markdown pages under `wiki/`, which Sophie, agents and people all write.
//!
//! The wiki may be a vault of oh-my-wiki (OMW), so Sophie's pages have the form that OMW accepts.
//! To file a page, a caller fills in a [`page::WikiPageDraft`] and passes it to
//! [`filing::write_wiki_page`]. That saves the page without overwriting anyone's edit, links it
//! from the index, and has the archive gate check it.
//!
//! | Module | Job |
//! |---|---|
//! | [`page`] | Renders a draft as Markdown |
//! | [`filing`] | Saves a draft and runs the gate on it |
//! | [`files`] | Finds, lists and saves pages, and handles their links and the index |
//! | [`gate`] | The archive gate, which checks Sophie's pages and those that agents write |
//! | [`change_pages`] | Files a page for each change to a soul, the routes or a contract |
//! | [`soul`] | Compares a Hermes profile's `SOUL.md` with the page that says what it should be |

pub mod change_pages;
pub mod files;
pub mod filing;
pub mod gate;
pub mod page;
pub mod soul;
