//! The DeBERTa-v3 network with its classifying head, for inference only.
//!
//! It differs from BERT in its attention, where a token's score for another also depends on the
//! distance between them. The projections of those distances are the same for every text, so they
//! are computed once, at loading. candle's own DeBERTa does that for each text, and keeps all the
//! embeddings in memory.

use candle_core::{Device, Module, Tensor};
use candle_nn::ops::softmax_last_dim;
use candle_nn::{LayerNorm, Linear};
use serde::Deserialize;

use super::classifier::ModelResult;
use super::weights::WeightsFile;

const WORD_EMBEDDINGS: &str = "deberta.embeddings.word_embeddings.weight";
/// A score is the sum of three products: content by content, and content by distance in both ways.
const SCORE_TERMS: f64 = 3.0;

#[derive(Clone, Deserialize)]
pub struct DebertaConfig {
    pub max_position_embeddings: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    position_buckets: usize,
    layer_norm_eps: f64,
}

pub struct Deberta {
    config: DebertaConfig,
    weights: WeightsFile,
    embedding_norm: LayerNorm,
    layers: Vec<Layer>,
    pooler: Linear,
    classifier: Linear,
}

struct Layer {
    head_count: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    /// The query and the key of each bucket of distances, by head.
    distance_queries: Tensor,
    distance_keys: Tensor,
    attention_output: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    output: Linear,
    output_norm: LayerNorm,
}

/// One text of a batch. The batch has the tokens of all its texts in a row, with no padding.
struct Sequence {
    start: usize,
    length: usize,
    /// The buckets that its distances fall in.
    first_bucket: usize,
    bucket_count: usize,
    /// For each head and each two tokens, the bucket of the first's position less the second's,
    /// counted from `first_bucket`.
    buckets: Tensor,
    transposed_buckets: Tensor,
}

impl Deberta {
    pub fn load(weights: WeightsFile, config: &DebertaConfig) -> ModelResult<Self> {
        let distances = weights.tensor("deberta.encoder.rel_embeddings.weight")?;
        let distances = load_norm(&weights, "deberta.encoder", config)?.forward(&distances)?;
        let mut layers = Vec::new();
        for index in 0..config.num_hidden_layers {
            layers.push(Layer::load(&weights, index, &distances, config)?);
        }
        Ok(Self {
            config: config.clone(),
            embedding_norm: load_norm(&weights, "deberta.embeddings", config)?,
            layers,
            pooler: load_linear(&weights, "pooler.dense")?,
            classifier: load_linear(&weights, "classifier")?,
            weights,
        })
    }

    /// Returns the probability of each label, for each text's tokens.
    pub fn probabilities(&self, texts: &[Vec<u32>]) -> ModelResult<Vec<Vec<f32>>> {
        let mut sequences = Vec::new();
        let mut start = 0;
        for tokens in texts {
            sequences.push(Sequence::new(start, tokens.len(), &self.config)?);
            start += tokens.len();
        }

        let embeddings = self.weights.rows(WORD_EMBEDDINGS, &texts.concat())?;
        let mut states = self.embedding_norm.forward(&embeddings)?;
        for layer in &self.layers {
            states = layer.forward(&states, &sequences)?;
        }

        // The first token of a text stands for all of it.
        let starts = sequences.iter().map(|sequence| sequence.start as u32);
        let firsts = states.index_select(&Tensor::from_iter(starts, &Device::Cpu)?, 0)?;
        let pooled = self.pooler.forward(&firsts)?.gelu_erf()?;
        Ok(softmax_last_dim(&self.classifier.forward(&pooled)?)?.to_vec2()?)
    }
}

impl Layer {
    fn load(
        weights: &WeightsFile,
        index: usize,
        distances: &Tensor,
        config: &DebertaConfig,
    ) -> ModelResult<Self> {
        let layer = format!("deberta.encoder.layer.{index}");
        let linear = |name| load_linear(weights, &format!("{layer}.{name}"));
        let norm = |name| load_norm(weights, &format!("{layer}.{name}"), config);
        let head_count = config.num_attention_heads;
        let query = linear("attention.self.query_proj")?;
        let key = linear("attention.self.key_proj")?;
        Ok(Self {
            head_count,
            distance_queries: split_heads(&query.forward(distances)?, head_count)?,
            distance_keys: split_heads(&key.forward(distances)?, head_count)?,
            query,
            key,
            value: linear("attention.self.value_proj")?,
            attention_output: linear("attention.output.dense")?,
            attention_norm: norm("attention.output")?,
            intermediate: linear("intermediate.dense")?,
            output: linear("output.dense")?,
            output_norm: norm("output")?,
        })
    }

    fn forward(&self, states: &Tensor, sequences: &[Sequence]) -> candle_core::Result<Tensor> {
        let queries = self.query.forward(states)?;
        let keys = self.key.forward(states)?;
        let values = self.value.forward(states)?;
        let mut contexts = Vec::new();
        for sequence in sequences {
            let by_head = |all: &Tensor| {
                split_heads(
                    &all.narrow(0, sequence.start, sequence.length)?,
                    self.head_count,
                )
            };
            let scores = self.scores(&by_head(&queries)?, &by_head(&keys)?, sequence)?;
            let context = softmax_last_dim(&scores)?.matmul(&by_head(&values)?)?;
            contexts.push(context.transpose(0, 1)?.flatten_from(1)?);
        }

        let attended = self.attention_output.forward(&Tensor::cat(&contexts, 0)?)?;
        let states = self.attention_norm.forward(&(attended + states)?)?;
        let widened = self.intermediate.forward(&states)?.gelu_erf()?;
        self.output_norm
            .forward(&(self.output.forward(&widened)? + states)?)
    }

    fn scores(
        &self,
        queries: &Tensor,
        keys: &Tensor,
        sequence: &Sequence,
    ) -> candle_core::Result<Tensor> {
        let in_reach = |distances: &Tensor| {
            distances
                .narrow(1, sequence.first_bucket, sequence.bucket_count)?
                .t()
        };
        let by_content = queries.matmul(&keys.t()?)?;
        let by_query = queries
            .matmul(&in_reach(&self.distance_keys)?)?
            .gather(&sequence.buckets, 2)?;
        let by_key = keys
            .matmul(&in_reach(&self.distance_queries)?)?
            .gather(&sequence.transposed_buckets, 2)?
            .t()?;
        let head_width = queries.dim(2)? as f64;
        ((by_content + by_query)? + by_key)? / (head_width * SCORE_TERMS).sqrt()
    }
}

impl Sequence {
    fn new(start: usize, length: usize, config: &DebertaConfig) -> candle_core::Result<Self> {
        let offsets: Vec<usize> = (0..length)
            .map(|distance| bucket_offset(distance, config))
            .collect();
        let reach = offsets.last().copied().unwrap_or(0);
        let mut buckets = Vec::new();
        for query in 0..length {
            for key in 0..length {
                let offset = offsets[query.abs_diff(key)];
                let bucket = if query >= key {
                    reach + offset
                } else {
                    reach - offset
                };
                buckets.push(bucket as u32);
            }
        }

        let buckets = Tensor::from_vec(buckets, (length, length), &Device::Cpu)?;
        let for_each_head = |buckets: &Tensor| {
            buckets
                .broadcast_left(config.num_attention_heads)?
                .contiguous()
        };
        Ok(Self {
            start,
            length,
            first_bucket: config.position_buckets.saturating_sub(reach),
            bucket_count: 2 * reach + 1,
            transposed_buckets: for_each_head(&buckets.t()?)?,
            buckets: for_each_head(&buckets)?,
        })
    }
}

/// Returns how many buckets a distance lies from the middle one. A short distance has a bucket of
/// its own, and longer ones share buckets that grow exponentially.
fn bucket_offset(distance: usize, config: &DebertaConfig) -> usize {
    let exact = config.position_buckets / 2;
    if distance <= exact {
        return distance;
    }
    let growth = |distance: usize| (distance as f32 / exact as f32).ln();
    let share = growth(distance) / growth(config.max_position_embeddings - 1);
    exact + (share * (exact as f32 - 1.0)).ceil() as usize
}

/// Turns a row for each token into a matrix for each head.
fn split_heads(rows: &Tensor, head_count: usize) -> candle_core::Result<Tensor> {
    let shape = (rows.dim(0)?, head_count, ());
    rows.reshape(shape)?.transpose(0, 1)?.contiguous()
}

fn load_linear(weights: &WeightsFile, name: &str) -> ModelResult<Linear> {
    let weight = weights.tensor(&format!("{name}.weight"))?;
    let bias = weights.tensor(&format!("{name}.bias"))?;
    Ok(Linear::new(weight, Some(bias)))
}

fn load_norm(weights: &WeightsFile, owner: &str, config: &DebertaConfig) -> ModelResult<LayerNorm> {
    let weight = weights.tensor(&format!("{owner}.LayerNorm.weight"))?;
    let bias = weights.tensor(&format!("{owner}.LayerNorm.bias"))?;
    Ok(LayerNorm::new(weight, bias, config.layer_norm_eps))
}
