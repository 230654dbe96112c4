//! Takes pairs of a passage and a claim to the model's probabilities, on several cores.

use std::collections::HashMap;
use std::num::NonZero;
use std::path::Path;
use std::sync::Mutex;
use std::{fs, thread};

use serde::{Deserialize, Serialize};
use tokenizers::{Tokenizer, TruncationParams};

use super::deberta::{Deberta, DebertaConfig};
use super::weights::WeightsFile;
use crate::run::judge::model_files::{CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE};

/// Pairs are run together so that the weights are read from memory less often.
const PAIRS_PER_BATCH: usize = 3;
/// candle spreads a matrix product over the cores, and does all else on one. So this many batches
/// run at once.
const MAX_THREADS: usize = 4;

pub type ModelResult<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(PartialEq)]
pub struct TextPair {
    pub passage: String,
    pub claim: String,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Probabilities {
    pub entailment: f32,
    pub contradiction: f32,
}

#[derive(Deserialize)]
struct ModelConfig {
    label2id: HashMap<String, usize>,
    #[serde(flatten)]
    network: DebertaConfig,
}

impl ModelConfig {
    fn label_index(&self, label: &str) -> ModelResult<usize> {
        let mut labels = self.label2id.iter();
        match labels.find(|(name, _)| name.eq_ignore_ascii_case(label)) {
            Some((_, index)) => Ok(*index),
            None => Err(format!("no label `{label}`").into()),
        }
    }
}

pub struct Classifier {
    tokenizer: Tokenizer,
    network: Deberta,
    entailment_index: usize,
    contradiction_index: usize,
}

impl Classifier {
    pub fn load(folder: &Path) -> ModelResult<Self> {
        let config: ModelConfig = serde_json::from_slice(&fs::read(folder.join(CONFIG_FILE))?)?;
        let (tokenizer, network) = thread::scope(|scope| {
            let tokenizer = scope.spawn(|| Tokenizer::from_file(folder.join(TOKENIZER_FILE)));
            let network = WeightsFile::open(&folder.join(WEIGHTS_FILE))
                .and_then(|weights| Deberta::load(weights, &config.network));
            (join(tokenizer), network)
        });
        let mut tokenizer = tokenizer?;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams {
                max_length: config.network.max_position_embeddings,
                ..TruncationParams::default()
            }))?;
        Ok(Self {
            tokenizer,
            network: network?,
            entailment_index: config.label_index("entailment")?,
            contradiction_index: config.label_index("contradiction")?,
        })
    }

    /// Returns the pairs that were done before `must_stop` said so, in any order.
    pub fn classify<'p>(
        &self,
        pairs: &[&'p TextPair],
        must_stop: &(dyn Fn() -> bool + Sync),
    ) -> ModelResult<Vec<(&'p TextPair, Probabilities)>> {
        let batches = Mutex::new(pairs.chunks(PAIRS_PER_BATCH));
        let next_batch = || batches.lock().ok()?.next();
        let work = || {
            let mut done = Vec::new();
            while !must_stop()
                && let Some(batch) = next_batch()
            {
                done.extend(batch.iter().copied().zip(self.classify_batch(batch)?));
            }
            Ok(done)
        };

        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        thread::scope(|scope| {
            let threads: Vec<_> = (0..cores.min(MAX_THREADS))
                .map(|_| scope.spawn(work))
                .collect();
            let mut done = Vec::new();
            for thread in threads {
                done.extend(join(thread)?);
            }
            Ok(done)
        })
    }

    fn classify_batch(&self, pairs: &[&TextPair]) -> ModelResult<Vec<Probabilities>> {
        let mut sequences = Vec::new();
        for pair in pairs {
            let encoding = self
                .tokenizer
                .encode_fast((&*pair.passage, &*pair.claim), true)?;
            sequences.push(encoding.get_ids().to_vec());
        }
        let mut results = Vec::new();
        for by_label in self.network.probabilities(&sequences)? {
            let of_label = |index: usize| by_label.get(index).copied().ok_or("too few labels");
            results.push(Probabilities {
                entailment: of_label(self.entailment_index)?,
                contradiction: of_label(self.contradiction_index)?,
            });
        }
        Ok(results)
    }
}

fn join<T>(thread: thread::ScopedJoinHandle<ModelResult<T>>) -> ModelResult<T> {
    thread.join().map_err(|_| "a thread of the model failed")?
}
