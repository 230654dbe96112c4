//! A table from hashes to groups, which is searched as it lies in the file.

use super::GroupId;

const TABLE_ENTRY_BYTES: usize = 12;

/// Pairs of a hash and a group, in order of the hashes.
#[derive(Default)]
pub struct HashTable(Vec<u8>);

impl HashTable {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub fn encode(mut pairs: Vec<(u64, GroupId)>) -> Vec<u8> {
        pairs.sort_unstable();
        let mut bytes = Vec::with_capacity(pairs.len() * TABLE_ENTRY_BYTES);
        for (hash, group) in pairs {
            bytes.extend(hash.to_le_bytes());
            bytes.extend(group.0.to_le_bytes());
        }
        bytes
    }

    pub fn pairs(&self) -> impl ExactSizeIterator<Item = (u64, GroupId)> {
        self.0.as_chunks().0.iter().map(decode_pair)
    }

    /// Returns the position and the group of each pair with this hash.
    pub fn find(&self, hash: u64) -> impl Iterator<Item = (usize, GroupId)> {
        let entries = self.0.as_chunks().0;
        let first = entries.partition_point(|entry| decode_pair(entry).0 < hash);
        let pairs = entries[first..].iter().map(decode_pair);
        (first..).zip(
            pairs
                .take_while(move |pair| pair.0 == hash)
                .map(|(_, group)| group),
        )
    }
}

fn decode_pair(entry: &[u8; TABLE_ENTRY_BYTES]) -> (u64, GroupId) {
    let [hash @ .., a, b, c, d] = *entry;
    (
        u64::from_le_bytes(hash),
        GroupId(u32::from_le_bytes([a, b, c, d])),
    )
}
