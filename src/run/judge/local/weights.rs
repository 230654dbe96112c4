//! Reads tensors from a safetensors file, one at a time or one row at a time.
//!
//! Two thirds of the file are the embeddings of a quarter of a million tokens, of which a page uses
//! a few hundred. So those stay on disk.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use safetensors::tensor::{Metadata, TensorInfo};

use super::classifier::ModelResult;

/// The file starts with the length of its header, in this many bytes.
const LENGTH_BYTES: usize = 8;

pub struct WeightsFile {
    file: File,
    metadata: Metadata,
    data_start: u64,
}

impl WeightsFile {
    pub fn open(path: &Path) -> ModelResult<Self> {
        let file = File::open(path)?;
        let mut length = [0; LENGTH_BYTES];
        file.read_exact_at(&mut length, 0)?;
        let header = read_bytes(&file, LENGTH_BYTES as u64, u64::from_le_bytes(length))?;
        Ok(Self {
            metadata: serde_json::from_slice(&header)?,
            data_start: (LENGTH_BYTES + header.len()) as u64,
            file,
        })
    }

    pub fn tensor(&self, name: &str) -> ModelResult<Tensor> {
        let info = self.info(name)?;
        let (start, end) = info.data_offsets;
        to_f32_tensor(&self.read_data(start, end - start)?, info, &info.shape)
    }

    /// Returns these rows of a matrix.
    pub fn rows(&self, name: &str, rows: &[u32]) -> ModelResult<Tensor> {
        let info = self.info(name)?;
        let [row_count, width] = info.shape[..] else {
            return Err(format!("{name} is not a matrix").into());
        };
        let (start, end) = info.data_offsets;
        let row_bytes = (end - start) / row_count.max(1);

        let mut bytes = Vec::new();
        for row in rows.iter().map(|row| *row as usize) {
            if row >= row_count {
                return Err(format!("{name} has no row {row}").into());
            }
            bytes.extend(self.read_data(start + row * row_bytes, row_bytes)?);
        }
        to_f32_tensor(&bytes, info, &[rows.len(), width])
    }

    fn info(&self, name: &str) -> ModelResult<&TensorInfo> {
        Ok(self
            .metadata
            .info(name)
            .ok_or_else(|| format!("no tensor {name}"))?)
    }

    fn read_data(&self, offset: usize, length: usize) -> ModelResult<Vec<u8>> {
        read_bytes(&self.file, self.data_start + offset as u64, length as u64)
    }
}

fn read_bytes(file: &File, offset: u64, length: u64) -> ModelResult<Vec<u8>> {
    if offset.saturating_add(length) > file.metadata()?.len() {
        return Err("the weights are cut short".into());
    }
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}

fn to_f32_tensor(bytes: &[u8], info: &TensorInfo, shape: &[usize]) -> ModelResult<Tensor> {
    let tensor = Tensor::from_raw_buffer(bytes, info.dtype.try_into()?, shape, &Device::Cpu)?;
    Ok(tensor.to_dtype(DType::F32)?)
}
