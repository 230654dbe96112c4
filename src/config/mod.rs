//! The files in which an operator configures a workspace, each with its parser.
//!
//! | File | Type | Holds |
//! |---|---|---|
//! | `sophie.toml` | [`settings::Settings`] | Runners, actions, lanes and limits |
//! | `registry.json` | [`registry::Registry`] | The agents and the routes |
//! | `projects.yaml` | [`roster::ProjectRoster`] | The projects that work can go to |
//! | `policy.toml` | [`policy::Policy`] | Changes to the word lists for routing and risk |
//! | `allowed_signers` | [`signers::AllowedSigners`] | Who may sign a decision |
//!
//! These parsers take text, and the `workspace` folder reads the files. The settings are Sophie's
//! alone, so an unknown key there is an error. Other programs share the registry and the roster, so
//! [`lenient`] and [`capability`] read those in many shapes, and [`stray_keys`] only warns of a key
//! that looks like a mistake. `bad_value` lets either kind report a wrong value in both languages.
//!
//! [`agent_homes`] and [`persona`] read the profiles that Hermes, Claude Code and Codex keep
//! outside the workspace. [`templates`] has the defaults that `init` writes. [`usage`] has the
//! token counts and money in which budgets and prices are set.

pub mod agent_homes;
mod bad_value;
pub mod capability;
pub mod lenient;
pub mod persona;
pub mod policy;
pub mod registry;
pub mod roster;
pub mod routing_examples;
pub mod settings;
pub mod signers;
pub mod stray_keys;
pub mod templates;
pub mod usage;
