//! The judges that say whether a source supports a claim, beyond having its values.
//!
//! [`ConfiguredJudge`] is the gate's [`Judge`]. It has two back ends, and each takes what it can
//! from the [`cache`]:
//!
//! - [`runner`] makes one call to any runner. [`prompt`] writes what the model is told, and
//!   [`reply`] reads its answers.
//! - `local` runs a small model in this process. It is built only with the feature `local-judge`.
//!   [`model_files`] says where that model lies, and downloads it.

mod cache;
#[cfg(feature = "local-judge")]
mod local;
pub mod model_files;
mod prompt;
mod reply;
mod runner;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::base::lock::FileLock;
use crate::base::phrase::{Lang, Phrase};
use crate::config::settings::{EvidenceSettings, JudgeChoice};
use crate::config::usage::Usage;
use crate::evidence::{Judge, JudgeAnswer, JudgeCase, JudgeReply};
use crate::queue::context::Context;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use runner::RunnerJudge;

pub use runner::resolve_judge_runner;

/// What a judge may use of its surroundings.
#[derive(Clone, Copy)]
pub struct JudgeHome<'a> {
    pub workspace: &'a Workspace,
    pub config: &'a Config,
}

impl<'a> JudgeHome<'a> {
    pub fn of(ctx: &'a Context) -> Self {
        Self {
            workspace: &ctx.workspace,
            config: &ctx.config,
        }
    }
}

/// What runs once before a model is put to work, and never if the cache has every answer. It gets
/// the time by which the judge must have ended, and may return a lock to hold until then. An error
/// keeps the judge from starting.
pub type BeforeWork<'a> = Box<dyn Fn(Instant) -> Result<Option<FileLock>, Phrase> + 'a>;

/// The limits of one judging.
pub struct JudgeLimits<'a> {
    pub timeout: Duration,
    /// The judge is stopped once this file exists.
    pub cancel_flag: Option<PathBuf>,
    pub before_work: BeforeWork<'a>,
}

impl JudgeLimits<'_> {
    pub fn from_settings(settings: &EvidenceSettings) -> Self {
        Self {
            timeout: settings.judge_timeout.0,
            cancel_flag: None,
            before_work: Box::new(|_| Ok(None)),
        }
    }

    /// Returns the deadline of the work that may now begin, and the lock to hold during it.
    fn begin_work(&self) -> Result<(Instant, Option<FileLock>), Phrase> {
        let deadline = Instant::now() + self.timeout;
        Ok((deadline, (self.before_work)(deadline)?))
    }
}

/// What a back end has made of a case.
#[derive(Default)]
struct Outcome {
    answers: Vec<Option<JudgeAnswer>>,
    failure: Option<Phrase>,
    usage: Usage,
}

enum BackEnd<'a> {
    Runner(Box<RunnerJudge<'a>>),
    #[cfg(feature = "local-judge")]
    Local(local::LocalJudge),
    /// The judge cannot work, for this reason.
    Unavailable(Phrase),
}

pub struct ConfiguredJudge<'a> {
    choice: JudgeChoice,
    back_end: BackEnd<'a>,
    limits: JudgeLimits<'a>,
    lang: Lang,
    usage: Usage,
}

impl<'a> ConfiguredJudge<'a> {
    /// A judge that cannot be set up answers nothing, and [`Self::problem`] says why. Only the local
    /// judge works without a `home`.
    pub fn new(
        choice: &JudgeChoice,
        home: Option<JudgeHome<'a>>,
        limits: JudgeLimits<'a>,
        lang: Lang,
    ) -> Self {
        let back_end = match choice {
            JudgeChoice::Local => open_local(home),
            JudgeChoice::Runner(name) => {
                RunnerJudge::new(name, home, lang).map(|judge| BackEnd::Runner(Box::new(judge)))
            }
        };
        Self {
            choice: choice.clone(),
            back_end: back_end.unwrap_or_else(BackEnd::Unavailable),
            limits,
            lang,
            usage: Usage::default(),
        }
    }

    pub fn problem(&self) -> Option<&Phrase> {
        match &self.back_end {
            BackEnd::Unavailable(why) => Some(why),
            _ => None,
        }
    }

    /// What the judge's calls have used, whether or not they gave answers.
    pub fn usage(&self) -> Usage {
        self.usage
    }
}

#[cfg(feature = "local-judge")]
fn open_local(home: Option<JudgeHome>) -> Result<BackEnd<'static>, Phrase> {
    local::LocalJudge::new(home).map(BackEnd::Local)
}

#[cfg(not(feature = "local-judge"))]
fn open_local(_: Option<JudgeHome>) -> Result<BackEnd<'static>, Phrase> {
    Err(model_files::not_built_phrase())
}

impl Judge for ConfiguredJudge<'_> {
    fn name(&self) -> String {
        self.choice.to_string()
    }

    fn max_source_bytes(&self) -> usize {
        match self.back_end {
            #[cfg(feature = "local-judge")]
            BackEnd::Local(_) => local::MAX_SOURCE_BYTES,
            _ => runner::MAX_SOURCE_BYTES,
        }
    }

    fn answer(&mut self, case: &JudgeCase) -> JudgeReply {
        let outcome = match &self.back_end {
            BackEnd::Runner(judge) => judge.answer(case, &self.limits),
            #[cfg(feature = "local-judge")]
            BackEnd::Local(judge) => judge.answer(case, &self.limits),
            BackEnd::Unavailable(why) => Outcome {
                failure: Some(why.clone()),
                ..Outcome::default()
            },
        };
        self.usage = self.usage.plus(outcome.usage);
        JudgeReply {
            answers: outcome.answers,
            failure: outcome.failure.map(|why| why.text(self.lang)),
        }
    }
}
