//! The report on a task: three lines, the detail, the Evidence Package and the next action.

use std::collections::HashSet;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::packet::field;
use crate::gate::archive::Record;
use crate::gate::risk::{Remark, Weight};
use crate::hub::course::{Course, course, verdict};
use crate::hub::task::RESULT;
use crate::hub::task::{ACTION, Progress, Task, progress};
use crate::model::attempt::Attempt;
use crate::model::decision::{Event, EvidencePackage};
use crate::model::digest::Role;
use crate::model::error::Result;
use crate::model::handoff::Field;
use crate::model::header::Header;
use crate::model::id::{AgentName, TaskId};
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::plan::StepKind;
use crate::model::text::{quoted, shorten};
use crate::model::ticket::Part;
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::store::wiki;

const LONGEST_QUOTE: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    pub task_id: TaskId,
    pub title: String,
    pub progress: Progress,
    /// How it stands, what came of it, and how far that was checked.
    pub summary: [String; 3],
    pub detail: Vec<Passage>,
    pub evidence_package: EvidencePackage,
    pub next_action: String,
    pub suggestion: Option<Suggested>,
}

/// What one agent said.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Passage {
    pub heading: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Suggested {
    pub to: AgentName,
    pub text: String,
}

impl Ops {
    pub fn report(&self, task: &Task) -> Result<Report> {
        self.report_on(task, progress(task.items.iter()), None)
    }

    /// `coming` are the rules' remarks for the record that the report is written for. That record holds the task,
    /// though it is not there yet.
    pub(super) fn report_on(&self, task: &Task, progress: Progress, coming: Option<&[Remark]>) -> Result<Report> {
        let (contract, lang) = (&task.contract, task.contract.lang());
        let words = |phrase: Phrase| phrase.text(lang).replace('\n', " ");
        let current = || task.attempts().filter(|attempt| attempt.superseded_by.is_none() && !attempt.is_record());
        let (mut detail, mut gist, mut package) = (Vec::new(), None, EvidencePackage::default());
        let mut cited = Vec::new();
        for attempt in current() {
            let read = self.detail(attempt)?;
            let (kind, evidence) = (attempt.assignment().map(|assignment| assignment.kind), self.evidence(&read));
            let body = Header::parse(read.bundle.text(Role::Response).unwrap_or_default()).answer();
            let summary = Some(field(&read.handoff(), Field::Summary).join("\n"))
                .filter(|text| !text.is_empty() && !attempt.is_review())
                .unwrap_or(body);
            let (name, is_final) =
                (task.part_of(&attempt.id), task.deliverables().iter().any(|work| work.id == attempt.id));
            let made = read.bundle.artifacts().map(|piece| piece.file.name.clone()).collect::<Vec<_>>().join(", ");
            package
                .work_done
                .push([name, &words(outcome(attempt)), &made].join(" · ").trim_end_matches([' ', '·']).to_owned());
            // What a stop has found is not repeated.
            let stopped =
                attempt.findings().is_some_and(|found| !found.stops.is_empty()) && course(attempt) != Course::Accepted;
            if (is_final || attempt.is_review()) && !summary.is_empty() && !stopped {
                let line = summary
                    .lines()
                    .map(|line| line.trim_start_matches(['#', '-', '>', ' ']))
                    .find(|line| !line.is_empty());
                gist = gist.or(line
                    .filter(|_| is_final && !attempt.is_review())
                    .map(|line| shorten(&line.trim_matches(['|', ' ']).replacen(" | ", ": ", 1), 200)));
                detail.push(Passage {
                    heading: format!("{name} · {}", words(outcome(attempt))),
                    text: shorten(&summary, LONGEST_QUOTE),
                });
            }
            let about = |phrase: Phrase| words(say!("common.because", what = name, why = phrase));
            let tally = evidence.as_ref().and_then(|evidence| evidence.tally());
            package
                .verification
                .extend(tally.into_iter().chain((kind != Some(StepKind::Build)).then(|| outcome(attempt))).map(about));
            let stops = attempt.findings().into_iter().flat_map(|found| &found.stops).map(|stop| stop.phrase());
            let found = evidence.iter().flat_map(|evidence| evidence.fixes().into_iter().chain(evidence.risks()));
            let open = evidence.iter().flat_map(|evidence| &evidence.checked.report.open_questions);
            let open = open
                .filter(|_| course(attempt) == Course::Accepted)
                .map(|what| say!("hub.left_open", what = shorten(what, 300)));
            let own = attempt.risks().into_iter().chain(read.caveats()).chain(open);
            package.risk.extend(own.chain(stops).chain(found).map(about));
            let citations = evidence.iter().flat_map(|evidence| evidence.claims()).flat_map(|claim| &claim.citations);
            cited.extend(citations.map(|citation| citation.path.clone().unwrap_or_else(|| citation.written.clone())));
        }
        let verdicts: Vec<_> = current()
            .filter(|attempt| attempt.is_review() && course(attempt) == Course::Accepted)
            .map(|review| (review, verdict(review)))
            .collect();
        let by = |(review, verdict): &(&Attempt, _)| {
            say!("common.because", what = task.part_of(&review.id), why = Vocabulary::label(*verdict))
        };
        let disagreement = verdicts
            .iter()
            .any(|(_, one)| *one != verdicts[0].1)
            .then(|| say!("report.disagree", verdicts = Phrase::list(verdicts.iter().map(by))));
        let found;
        let remarks = match coming {
            _ if verdicts.is_empty() && !task.intake.steps.is_empty() => &[],
            Some(remarks) => remarks,
            None => {
                found = self.remarks(task)?;
                &found[..]
            }
        };
        let remarks = remarks.iter().filter(|remark| verdicts.is_empty() || !matches!(remark.weight, Weight::Fault(_)));
        let held = task.items.iter().find_map(|item| Some((item, item.hold.as_ref()?)));
        // The holds of a task that is being marked as stopped close with it.
        let held = if coming.is_some() || progress == Progress::Stopped { None } else { held };
        let before = task
            .intake
            .guards
            .iter()
            .map(|guard| guard.phrase())
            .chain(task.intake.stops.iter().map(|stop| stop.phrase()));
        package.risk.extend(
            disagreement
                .clone()
                .into_iter()
                .chain(before)
                .chain(remarks.map(|remark| remark.phrase.clone()))
                .map(words),
        );
        package.source = contract.input_paths.iter().chain(&contract.input_urls).cloned().chain(cited).collect();
        let page =
            contract.omw_expected_paths.first().and_then(|place| wiki::page(&self.workspace, place, &task.id).ok());
        let pages = page.iter().flat_map(|(folder, name)| {
            wiki::versions(folder, name).take_while(|page| self.workspace.abs(page).exists())
        });
        let gated = self.gated(task);
        let written = gated.iter().flat_map(|record| record.pages.keys()).map(PathBuf::from);
        let filed = pages.chain(written).chain([self.workspace.job_dir(&task.id)]);
        package.path = filed.map(|path| path.display().to_string()).collect();
        if package.verification.is_empty() {
            package.verification.push(words(say!("report.nothing_checked")));
        }
        package.verification.extend(gated.iter().flat_map(Record::verification).map(words));
        package.risk.extend(gated.iter().flat_map(Record::risks).map(words));
        for list in [&mut package.source, &mut package.verification, &mut package.risk, &mut package.path] {
            let mut seen = HashSet::new();
            list.retain(|entry| seen.insert(entry.clone()));
        }
        let unchecked =
            task.latest(RESULT).map(|result| self.detail(result)).transpose()?.map(|result| result.unchecked());
        package.risk.splice(..0, unchecked.into_iter().flatten().map(words));
        let strictest = verdicts
            .iter()
            .map(|(_, verdict)| *verdict)
            .max()
            .map(|verdict| say!("fact.verdict", value = verdict.label()));
        let checked =
            [disagreement.or(strictest), Some(say!("report.risks", n = package.risk.len()))].into_iter().flatten();
        let suggestion = self.suggestion(task).filter(|_| matches!(progress, Progress::Done | Progress::Released));
        package.next_action = words(match (held, progress, &suggestion) {
            (Some((_, hold)), ..) => say!(
                "report.decide",
                why = hold.reasons.first().map_or(hold.kind.label(), |reason| reason.phrase()),
                command = hold.command(&task.id)
            ),
            (_, Progress::Waiting, _) => say!("report.look"),
            (_, Progress::Queued, _) if let Some(id) = &task.intake.waits_for => say!("hub.waits_for", id = id),
            (_, Progress::Running | Progress::Queued, _) => say!("report.wait"),
            (.., Some(Suggested { to, text })) => say!("report.suggest", text = text, to = to, id = &task.id),
            _ => say!("report.nothing"),
        });
        let stands = say!("common.because", what = progress.label(), why = contract.title());
        let summary = [words(stands), gist.unwrap_or_else(|| task.why(lang).to_owned()), words(Phrase::list(checked))];
        let next_action = package.next_action.clone();
        Ok(Report {
            task_id: task.id.clone(),
            title: contract.title(),
            progress,
            summary,
            detail,
            evidence_package: package,
            next_action,
            suggestion,
        })
    }

    /// The route's own suggestion, or else a review of work that has had none.
    fn suggestion(&self, task: &Task) -> Option<Suggested> {
        let route = self.config.registry.routes.iter().find(|route| Some(&route.id) == task.contract.route.as_ref());
        let own = route
            .and_then(|route| route.suggest.as_ref())
            .map(|suggest| Suggested { to: suggest.to.clone(), text: suggest.text.clone() });
        let unreviewed = !task.attempts().any(Attempt::is_review) && !task.deliverables().is_empty();
        own.or_else(|| {
            unreviewed.then(|| Suggested {
                to: AgentName::reviewer(),
                text: say!("report.review_it", title = task.contract.title()).text(task.contract.lang()),
            })
        })
    }
}

/// How an attempt went, and where the hub took it from there.
pub fn outcome(attempt: &Attempt) -> Phrase {
    let by_rules = attempt.assignment().is_some_and(|assignment| assignment.by_rules).then(|| say!("fact.by_rules"));
    let gate = attempt.recorded().and_then(|state| state.gate).map(|gate| say!("report.gate", result = gate.label()));
    let went = match course(attempt) {
        Course::Accepted if attempt.is_review() => Some(say!("fact.verdict", value = verdict(attempt).label())),
        Course::Redo(fault) => Some(say!("report.redo", fault = fault.kind.label())),
        Course::Ask(_) => Some(say!("report.asked")),
        Course::Held(kind, reasons) => Some(say!(
            "common.because",
            what = kind.label(),
            why = Phrase::list(reasons.iter().map(|reason| reason.phrase()))
        )),
        _ => attempt.why_stopped(),
    };
    Phrase::list(
        [attempt.state().filter(|_| !attempt.is_record()).map(|state| state.label()), gate, went, by_rules]
            .into_iter()
            .flatten(),
    )
}

/// Everything that has happened to the task, oldest first: when, to which part of it, and what.
pub fn events(task: &Task, lang: Lang) -> Vec<(Timestamp, &str, Phrase)> {
    let mut events = Vec::new();
    for attempt in task.attempts() {
        let name = task.part_of(&attempt.id);
        events.push(match attempt.ticket().map(|ticket| &ticket.part) {
            Some(Part::Intake(intake)) => (
                attempt.created(),
                name,
                Phrase::list(
                    [Phrase::verbatim(intake.why(lang)), outcome(attempt)]
                        .into_iter()
                        .filter(|phrase| !phrase.text(lang).is_empty()),
                ),
            ),
            Some(Part::Result { .. }) => (attempt.created(), name, say!("report.put_up")),
            Some(Part::Action(action)) => {
                (attempt.updated(), name, say!("common.because", what = &action.name, why = outcome(attempt)))
            }
            _ => (attempt.updated(), name, outcome(attempt)),
        });
        let decisions = attempt
            .records()
            .into_iter()
            .filter(|record| matches!(record.event, Event::Decision(_) | Event::Undo { .. } | Event::Changed { .. }));
        events.extend(decisions.map(|record| (record.at, name, record.phrase())));
    }
    events.sort_by_key(|(at, name, _)| (*at, name.starts_with(ACTION)));
    events
}

pub(super) fn state_log(task: &Task, lang: Lang) -> String {
    let line = |(at, name, what): (Timestamp, &str, Phrase)| {
        format!(
            "- {} `{name}` {}",
            TimeZone::system().to_datetime(at).strftime("%Y-%m-%d %H:%M:%S"),
            what.text(lang).replace('\n', " ")
        )
    };
    events(task, lang).into_iter().map(line).collect::<Vec<_>>().join("\n")
}

impl Report {
    /// What agents wrote is quoted, so that no line of it can be taken for a header.
    pub fn markdown(&self, lang: Lang) -> String {
        let heading = |phrase: Phrase| format!("## {}", phrase.text(lang));
        let lines: Vec<String> = (1..).zip(&self.summary).map(|(number, line)| format!("{number}. {line}")).collect();
        let mut parts = vec![
            format!("# {}", self.title),
            heading(say!("report.summary")),
            lines.join("\n"),
            heading(say!("report.detail")),
        ];
        parts
            .extend(self.detail.iter().flat_map(|passage| [format!("### {}", passage.heading), quoted(&passage.text)]));
        parts.extend(self.detail.is_empty().then(|| say!("report.none").text(lang)));
        let EvidencePackage { source, work_done, verification, risk, path, next_action } = &self.evidence_package;
        let entry = |(name, entries): (&str, &[String])| match entries {
            [] => format!("- {name}: {}", say!("report.none").text(lang)),
            [one] => format!("- {name}: {one}"),
            several => format!("- {name}:\n  - {}", several.join("\n  - ")),
        };
        let names = ["Source", "Work Done", "Verification", "Risk", "OMW Path", "Next Action"];
        let entries = names
            .into_iter()
            .zip([&source[..], work_done, verification, risk, path, std::slice::from_ref(next_action)])
            .map(entry);
        parts.extend([
            "## Evidence Package".into(),
            entries.collect::<Vec<_>>().join("\n"),
            heading(say!("report.next")),
            self.next_action.clone(),
        ]);
        parts.join("\n\n") + "\n"
    }
}
