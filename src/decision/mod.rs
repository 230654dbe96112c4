//! Decisions: what a person does with a hold, and what follows from that.
//!
//! A decision happens in two parts, so that it can be undone in between and survives a crash:
//!
//! 1. [`decide::record_decision`] checks it, has [`signing`] sign it, and writes it as a record in
//!    the hold's history, with a digest of the files that the person saw.
//! 2. [`apply::apply_due_decisions`] checks that those files are unchanged, gives the decision its
//!    effect, and records that in the same history.
//!
//! | For | Open |
//! |---|---|
//! | Holds that belong to no task | [`proposal`], and its two kinds [`ask`] and [`deploy_soul`] |
//! | The operator's own revision of finished work | [`operator_edit`] |
//! | Copying results out, with or without a proof | [`export`] |
//! | A web page about an attempt | [`page`] |
//! | Searching and verifying the audit trail | [`audit`] |

pub mod apply;
pub mod ask;
pub mod audit;
pub mod decide;
pub mod deploy_soul;
pub mod export;
pub mod operator_edit;
pub mod page;
mod proposal;
pub mod signing;
mod ssh_keygen;
