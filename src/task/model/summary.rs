//! The model's summary of a task's work. It is kept only if the evidence gate finds each of its
//! values in that work.

use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::call::{CallPurpose, ask_once};
use super::{fill_template, find_object, text_of};
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::terms::TermMatcher;
use crate::base::text::{to_blockquote, truncate_chars};
use crate::checks::attempt_detail::load_detail;
use crate::evidence::{
    self, CheckInput, ClaimMark, Deliverable, GateMode, Source, SourceOpenError, SourceProvider,
};
use crate::memory::local_datetime;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::task::output::answer_text;

const TEMPLATE: &str = include_str!("../../../assets/hub/summary.md");
const SUMMARY_FILE: &str = "summary.json";
const MAX_WORK_CHARS: usize = 12_000;
const MAX_REVIEW_CHARS: usize = 3000;

#[derive(Serialize, Deserialize)]
pub struct ModelSummary {
    pub result: String,
    #[serde(default)]
    pub know: String,
}

#[derive(Serialize, Deserialize)]
struct SummaryRecord {
    /// The digest of the texts that it sums up.
    about: Digest,
    summary: ModelSummary,
}

/// What a summary is made from.
struct Material {
    work: String,
    reviews: String,
}

impl Material {
    /// Returns `None` if no work has been accepted. Work that is stopped is never summed up.
    fn of(ctx: &Context, task: &Task) -> Result<Option<Self>> {
        let mut work = Vec::new();
        for attempt in task.accepted_final_attempts() {
            let detail = load_detail(ctx, attempt)?;
            let text = detail
                .bundle
                .deliverable()
                .and_then(|file| file.text.as_deref());
            work.push(truncate_chars(text.unwrap_or_default(), MAX_WORK_CHARS));
        }
        if work.is_empty() {
            return Ok(None);
        }
        let mut reviews = Vec::new();
        for review in task
            .attempts()
            .filter(|attempt| attempt.is_review() && attempt.superseded_by.is_none())
        {
            let text = truncate_chars(&answer_text(&load_detail(ctx, review)?), MAX_REVIEW_CHARS);
            let verdict = review.verdict().map(|verdict| verdict.name().to_owned());
            let reviewer = review.agent().map(ToString::to_string);
            reviews.push(format!(
                "{} ({}):\n{text}",
                reviewer.unwrap_or_default(),
                verdict.unwrap_or_default()
            ));
        }
        Ok(Some(Self {
            work: work.join("\n\n"),
            reviews: reviews.join("\n\n"),
        }))
    }

    fn digest(&self) -> Digest {
        Digest::from_content(format!("{}\0{}", self.work, self.reviews))
    }
}

/// Asks for a summary of the task's accepted work, if it has any.
pub fn ask_for_summary(ctx: &Context, task: &Task) -> Result<()> {
    let Some(material) = Material::of(ctx, task)? else {
        return Ok(());
    };

    let values = [
        ("request", to_blockquote(&task.contract.goal)),
        ("work", to_blockquote(&material.work)),
        ("reviews", to_blockquote(&material.reviews)),
    ];
    let scope = task.attempts().last().map(|attempt| attempt.budget_scope());
    let today = local_datetime(Timestamp::now()).date();
    let call = ask_once(
        ctx,
        &fill_template(TEMPLATE, &values),
        today,
        CallPurpose::Task(scope.as_ref()),
    )?;
    let Some(object) = call
        .reply
        .ok()
        .and_then(|reply| find_object(&reply, "result"))
    else {
        return Ok(());
    };
    let summary = ModelSummary {
        result: text_of(&object["result"]).unwrap_or_default(),
        know: text_of(&object["know"]).unwrap_or_default(),
    };
    if summary.result.is_empty()
        || vouches_for_work(ctx, &summary, &material)
        || !passes_gate(&summary, &material, &task.contract.goal)
    {
        tracing::info!(task = %task.id, "the model's summary did not pass the gate");
        return Ok(());
    }
    let record = SummaryRecord {
        about: material.digest(),
        summary,
    };
    commit::replace_file(
        &summary_path(ctx, task),
        format!("{:#}\n", serde_json::json!(record)),
    )
}

/// Returns the model's summary, if it is one of the work and the reviews as they are now.
pub fn current_summary(ctx: &Context, task: &Task) -> Option<ModelSummary> {
    let record: SummaryRecord =
        serde_json::from_slice(&fs::read(summary_path(ctx, task)).ok()?).ok()?;
    let material = Material::of(ctx, task).ok()??;
    if record.about != material.digest() {
        return None;
    }
    Some(record.summary)
}

/// Whether the summary calls something approved, sent or safe, where the work itself does not. Only
/// Sophie's own records may say that of a task.
fn vouches_for_work(ctx: &Context, summary: &ModelSummary, material: &Material) -> bool {
    let matcher = TermMatcher::new(ctx.config.policy.word_list("summaries", "vouching"));
    let in_work = matcher.find(&material.work);
    let text = format!("{} {}", summary.result, summary.know);
    matcher
        .find(&text)
        .iter()
        .any(|word| in_work.iter().all(|other| other.index != word.index))
}

fn passes_gate(summary: &ModelSummary, material: &Material, request: &str) -> bool {
    let text = format!("{}\n\n{}\n", summary.result, summary.know);
    let sources = [
        ("work.md", &material.work),
        ("reviews.md", &material.reviews),
    ];
    let input = CheckInput {
        deliverables: vec![Deliverable {
            name: "summary.md".into(),
            text: &text,
            is_truncated: false,
        }],
        originals: &sources
            .map(|(name, text)| Rc::new(Source::new(name.into(), text.clone(), false))),
        request,
        ..CheckInput::from_page("", GateMode::Bare)
    };
    let report = evidence::check(&input, &mut NoFiles, None);
    report
        .claims
        .iter()
        .all(|claim| claim.mark() == ClaimMark::Ok)
}

/// A summary may cite nothing but what it sums up.
struct NoFiles;

impl SourceProvider for NoFiles {
    fn open(
        &mut self,
        _path: &str,
        _inputs: &[String],
    ) -> std::result::Result<Rc<Source>, SourceOpenError> {
        Err(SourceOpenError::Missing)
    }
}

fn summary_path(ctx: &Context, task: &Task) -> PathBuf {
    ctx.workspace
        .abs(ctx.workspace.job_dir(&task.id))
        .join(SUMMARY_FILE)
}
