//! The queue gives the same answers with the index, without it, and with a stale or damaged one.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::SignedDuration;
use proptest::prelude::*;

use super::*;
use crate::base::property_tests::seeded_proptest_config;
use crate::queue::Queue;

const IDS: [&str; 7] = ["a.r1", "a.r2", "ab", "b.r1", "b.r2", "20250102-c", "다른"];
const TYPED: [&str; 8] = ["a", "a.r1", "a.r", "b", "b.r1.stop", "c", "다", "t1"];

#[derive(Clone, Debug)]
enum Step {
    Finish {
        id: usize,
        supersedes: Option<usize>,
        has_task: bool,
        asks: bool,
    },
    Remove {
        id: usize,
        file: usize,
    },
    EditInPlace {
        id: usize,
    },
    Damage {
        file: &'static str,
        at: usize,
        is_cut: bool,
    },
    Read,
}

fn step() -> impl Strategy<Value = Step> {
    let id = || 0..IDS.len();
    prop_oneof![
        4 => (id(), proptest::option::weighted(0.3, id()), prop::bool::weighted(0.2), prop::bool::weighted(0.2))
            .prop_map(|(id, supersedes, has_task, asks)| Step::Finish { id, supersedes, has_task, asks }),
        1 => (id(), 0..3usize).prop_map(|(id, file)| Step::Remove { id, file }),
        1 => id().prop_map(|id| Step::EditInPlace { id }),
        2 => (prop::sample::select(&["settled", "recent"]), any::<usize>(), prop::bool::weighted(0.2))
            .prop_map(|(file, at, is_cut)| Step::Damage { file, at, is_cut }),
        4 => Just(Step::Read),
    ]
}

struct TestQueue {
    _dir: tempfile::TempDir,
    workspace: Workspace,
    config: Arc<Config>,
}

impl TestQueue {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        for folder in ["other/done", "other/outbox", "tasks"] {
            fs::create_dir_all(dir.path().join("orchestration").join(folder)).unwrap();
        }
        let workspace = Workspace::open(dir.path()).unwrap();
        let config = Config::load(&workspace).unwrap().into();
        Self {
            _dir: dir,
            workspace,
            config,
        }
    }

    fn files_of(&self, id: usize) -> [PathBuf; 3] {
        let id = IDS[id];
        [
            format!("other/done/{id}-request.md"),
            format!("other/outbox/{id}-response.md"),
            format!("tasks/{id}/state.json"),
        ]
        .map(|name| self.workspace.abs("orchestration").join(name))
    }

    fn take(&self, step: &Step) {
        match *step {
            Step::Finish {
                id,
                supersedes,
                has_task,
                asks,
            } => {
                let files = self.files_of(id);
                let was_there = files.iter().any(|path| path.exists());
                let supersedes = supersedes.map_or(String::new(), |other| {
                    format!("supersedes: {}\n", IDS[other])
                });
                let task = if has_task { "task_id: t1\n" } else { "" };
                let texts = [
                    format!(
                        "---\nrequest_id: {}\n{supersedes}{task}---\n# Work\n",
                        IDS[id]
                    ),
                    format!("---\nstatus: done\napproval_required: {asks}\n---\nReady.\n"),
                    r#"{"state": "succeeded"}"#.to_owned(),
                ];
                for (path, text) in files.iter().zip(texts) {
                    fs::create_dir_all(path.parent().unwrap()).unwrap();
                    fs::write(path, text).unwrap();
                }
                if was_there {
                    self.let_a_day_pass();
                }
            }
            Step::Remove { id, file } => {
                let _ = fs::remove_file(&self.files_of(id)[file]);
                if file == 2 {
                    self.let_a_day_pass();
                }
            }
            Step::EditInPlace { id } => {
                let [_, response, _] = self.files_of(id);
                if response.exists() {
                    fs::write(response, "status: blocked\n").unwrap();
                    let state_of = |queue: &Queue| {
                        queue
                            .resolve(IDS[id])
                            .ok()
                            .map(|item| item.attempt.status().cloned())
                    };
                    assert_eq!(
                        state_of(&self.queue()),
                        state_of(&self.queue_without_index())
                    );
                    self.let_a_day_pass();
                }
            }
            Step::Damage { file, at, is_cut } => {
                let path = self.workspace.abs(INDEX_DIR).join(file);
                let mut bytes = fs::read(&path).unwrap_or_default();
                if let Some(at) = at.checked_rem(bytes.len()) {
                    bytes[at] ^= 1;
                    bytes.truncate(if is_cut { at } else { bytes.len() });
                    fs::write(path, bytes).unwrap();
                    // What a damaged file had found out is lost with it.
                    self.let_a_day_pass();
                }
            }
            Step::Read => {
                self.age_folders();
                assert_eq!(
                    answers(|| self.queue()),
                    answers(|| self.queue_without_index())
                );
            }
        }
    }

    /// Does what a reader does once the stamps are due to be compared.
    fn let_a_day_pass(&self) {
        if let Some(index) = Index::open(&self.workspace, &self.config) {
            index.check_stamps_if_due(&self.workspace, SignedDuration::ZERO);
            index
                .save_findings(&IndexLock::try_acquire(&self.workspace).unwrap())
                .unwrap();
        }
    }

    /// Makes the folders' stamps old enough to be relied on.
    fn age_folders(&self) {
        for folder in ["other/done", "other/outbox", "tasks"] {
            let dir = File::open(self.workspace.abs("orchestration").join(folder)).unwrap();
            let modified = dir.metadata().unwrap().modified().unwrap();
            if modified > SystemTime::now() - Duration::from_mins(1) {
                dir.set_modified(modified - Duration::from_hours(1))
                    .unwrap();
            }
        }
    }

    fn queue(&self) -> Queue<'_> {
        Queue::new(&self.workspace, &self.config)
    }

    fn queue_without_index(&self) -> Queue<'_> {
        Queue::without_index(&self.workspace, &self.config)
    }
}

/// Each question is put to a queue of its own, so that none gains from what another has loaded.
fn answers<'a>(queue: impl Fn() -> Queue<'a>) -> Vec<String> {
    let mut answers =
        queue().with_list_rows(|rows| Vec::from_iter(rows.iter().map(|row| row.json.to_string())));
    answers.extend(
        queue()
            .open_holds()
            .iter()
            .map(|item| format!("{:?}", item.hold)),
    );
    answers.push(format!("{:?}", queue().problems()));
    for typed in TYPED {
        answers.push(format!("{typed} {:?}", queue().resolve(typed).ok()));
    }
    answers
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded_proptest_config() })]

    #[test]
    fn the_answers_are_those_of_the_files(steps in proptest::collection::vec(step(), 1..14)) {
        let queue = TestQueue::new();
        for step in steps.iter().chain([&Step::Read]) {
            queue.take(step);
        }
    }
}

#[test]
fn settled_work_is_not_read_until_a_successor_of_any_name_arrives() {
    let queue = TestQueue::new();
    let finish = |id, supersedes| Step::Finish {
        id,
        supersedes,
        has_task: false,
        asks: false,
    };
    queue.take(&finish(0, None));
    queue.take(&Step::Read);
    assert_eq!(queue.queue().current().len(), 0);

    queue.take(&finish(6, Some(0)));
    let first = queue.queue().resolve("a.r1").unwrap();
    assert_eq!(first.attempt.superseded_by.as_deref(), Some("다른"));
}
