pub mod attempt_detail;
pub mod attempt_evidence;
pub mod check_file;
pub mod cited_files;
mod drafts;
pub mod gate_record;
mod originals;
pub mod risk_findings;
